#pragma once

#include "formats/record_format.h"
#include "formats/source_paths.h"
#include "formats/typed_fields.h"
#include "io/reader.h"

namespace headrace {

struct TfRecordOptions {
  Compression compression = Compression::ByContent;  // here that detects zlib too
  bool raw = false;
  std::optional<Signature> features;  // if unset, inferred from the first records
  DefaultOf default_of;
  bool samples_every_file = false;  // and not only until the survey has enough
};

inline Signature raw_record_fields() { return {{"record", {DType::Bytes}}}; }

std::shared_ptr<const RecordFormat> tfrecord_format(const SourcePaths& files, const TfRecordOptions& options);

}  // namespace headrace
