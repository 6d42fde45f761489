#pragma once

#include <map>

#include "formats/record_format.h"
#include "formats/source_paths.h"
#include "formats/typed_fields.h"
#include "io/reader.h"

namespace headrace {

// Loads Apache Arrow, once. Throws Error in a build that lacks it.
void load_parquet_reader();

struct ParquetOptions {
  std::vector<std::string> columns;  // fields, or structs for all their members; none means all
  std::map<std::string, TensorType> types;
  DefaultOf default_of;
  std::vector<std::string>
      names;  // of the files, as the pipeline has them; their `name=value` folders are columns
};

std::shared_ptr<const RecordFormat> parquet_format(const SourcePaths& files, const ParquetOptions& options);

// Tar files in which neighbours that share a name up to its first dot, or up to one of the `columns`, make
// one sample. With no `columns`, the fields are the extensions that at least half of the first samples have,
// or that have a default.
std::shared_ptr<const RecordFormat> webdataset_format(const SourcePaths& files,
                                                      const std::vector<std::string>& columns,
                                                      const DefaultOf& default_of);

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
