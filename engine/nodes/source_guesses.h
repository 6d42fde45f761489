#pragma once

#include <optional>
#include <string>
#include <vector>

// What a file's first bytes suggest about how to read it.
namespace headrace {

// Decompressed. Empty if it cannot be read.
std::string start_of_file(const std::string& path);

struct TokenLayout {
  std::string dtype;
  int header_bytes = 0;
  int length = 0;  // of a window that the file can fill
};

TokenLayout guess_token_layout(const std::string& path);

// The first top-level function of a Python file that yields; empty if there is none.
std::string first_generator(const std::string& path);

// A table with a column that names files, each as `prefix` + cell + `suffix`.
struct FileColumn {
  std::string name;
  std::string prefix, suffix;
  char delimiter = ',';
  std::vector<std::string> made_up_names;  // of all the columns, if the table has no header
};

// `files` are sorted.
std::optional<FileColumn> find_file_column(const std::string& table, const std::vector<std::string>& files);

}  // namespace headrace
