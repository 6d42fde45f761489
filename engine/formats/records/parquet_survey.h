#pragma once

#include "formats/records/parquet_rows.h"
#include "formats/records/record_formats.h"

namespace headrace::parquet {

// What the footers and the paths of a node's files say of them all.
struct Survey {
  struct Group {
    int64_t position;  // of its first row, among those of all the files
    size_t file;
    int64_t index;
  };

  std::vector<FieldPlan> fields;
  std::optional<int64_t> count;  // if every file was seen
  std::vector<Group> groups;
  std::shared_ptr<const OpenFile> only_file;  // if there is one, and it is to be read at once
};

// Each field gets the narrowest type that holds the values of all the files.
Survey survey(const SourcePaths& files, const ParquetOptions& options);

// pandas stores its index only where rows have been left out or reordered.
inline bool is_pandas_index(std::string_view column) { return column.starts_with("__index_level_"); }

}  // namespace headrace::parquet
