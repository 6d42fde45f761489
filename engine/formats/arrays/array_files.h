#pragma once

#include "formats/arrays/array_layout.h"
#include "formats/record_format.h"
#include "formats/source_paths.h"

namespace headrace {

// Reads a file's headers. It gives at least one array, and all have equally many rows. Throws Error, naming
// the file.
using OpenArrays = std::function<std::vector<OpenArray>(const std::string& path)>;

// Files of arrays, of which an element is one row of each.
class ArrayFormat : public RecordFormat {
 public:
  ArrayFormat(const SourcePaths& files, OpenArrays open_arrays);

  std::unique_ptr<RecordFile> open(const std::string& path) const override;
  std::optional<BlockPlace> locate(int64_t position) const override;

  // Whether every row can be read where it lies, and none can fail.
  bool is_addressable() const { return is_addressable_; }

 private:
  friend class ArrayFetcher;

  struct SurveyedFile {
    std::string path;
    std::vector<ArrayLayout> arrays;
    int64_t first_row;
    RecordNamesPtr names;
  };

  std::vector<OpenArray> open_checked(const std::string& path) const;
  void survey(const SourcePaths& files, const std::vector<OpenArray>& first);
  size_t file_of(int64_t position) const;

  OpenArrays open_arrays_;
  bool skips_errors_;
  std::vector<std::string> time_units_;  // by field
  std::vector<SurveyedFile> surveyed_;   // one for each file, or empty
  bool is_addressable_ = false;
  // A format that serves one pass reuses the file that it opened to find the signature, which saves a
  // request.
  std::string first_path_;
  mutable std::vector<OpenArray> first_unread_;
};

}  // namespace headrace
