#pragma once

#include "formats/text/csv_scanner.h"

namespace headrace {

// What the user says of how CSV files are written. What is left out is worked out for each file.
struct CsvOptions {
  TextOptions text;
  std::optional<char> delimiter;
  std::optional<char> quote = '"';
  std::optional<NumberStyle> numbers;
  std::optional<int64_t> header_line;
  std::vector<std::string> names;
  std::optional<std::vector<std::string>> missing;

  // An empty cell always is.
  bool is_stated_missing(std::string_view cell) const;
  // Where `missing` is left out, NA and its like are too: only here, as among text they may be meant.
  bool is_missing_number(std::string_view cell) const;
  // Whether a cell that is a plain number, such as -999, may yet be missing.
  bool has_numeric_missing() const;
};

struct CsvFile {
  std::unique_ptr<TextFile> rows;  // past the header
  CsvDialect dialect;
  std::vector<std::string> names;
  std::optional<std::string> doubt;  // a guess that the user should hear of
};

// Throws Error if the file has no header.
CsvFile open_csv(const std::string& path, const CsvOptions& options);

}  // namespace headrace
