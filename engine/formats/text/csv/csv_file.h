#pragma once

#include <algorithm>

#include "formats/text/csv/csv_scanner.h"

namespace headrace {

// The parameters that describe how CSV files are written. Those left out are detected for each file.
struct CsvOptions {
  TextOptions text;
  std::optional<char> delimiter;
  std::optional<char> quote = '"';
  std::optional<NumberStyle> numbers;
  std::optional<int64_t> header_line;
  std::vector<std::string> names;
  std::optional<std::vector<std::string>> missing;

  // Whether the cell is empty, or is one of the `missing` values.
  bool is_stated_missing(std::string_view cell) const {
    return cell.empty() || (missing && std::ranges::find(*missing, cell) != missing->end());
  }
  // For numeric columns. If `missing` is left out, NA and the like count too. In text columns they may be
  // real values.
  bool is_missing_number(std::string_view cell) const;
  // Whether a cell that is a plain number, such as -999, may yet be missing.
  bool has_numeric_missing() const;
};

struct CsvFile {
  std::unique_ptr<TextFile> rows;  // past the header
  CsvDialect dialect;
  std::vector<std::string> names;    // none if the file is empty
  std::optional<int64_t> data_line;  // the header's line, if it looks more like data
  std::optional<std::string> doubt;  // a warning about a guess that may be wrong
};

// Throws Error if the file cannot be read as a table.
// Only if it `doubts_header` does it set data_line.
CsvFile open_csv(const std::string& path, const CsvOptions& options, bool doubts_header = false);

}  // namespace headrace
