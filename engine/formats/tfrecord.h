#pragma once

#include "formats/record_format.h"
#include "formats/source_paths.h"
#include "formats/typed_fields.h"
#include "io/reader.h"

namespace headrace {

struct TfRecordOptions {
  Compression compression = Compression::ByContent;  // which here tells zlib too
  bool raw = false;
  std::optional<Signature> features;  // else those of the first records
  DefaultOf default_of;
  bool samples_every_file = false;  // and not only as many as it takes to fill the survey
};

inline Signature raw_record_fields() { return {{"record", {DType::Bytes}}}; }

std::shared_ptr<const RecordFormat> tfrecord_format(const SourcePaths& files, const TfRecordOptions& options);

}  // namespace headrace
