#pragma once

#include <tuple>

#include "formats/text/csv/csv_file.h"

// Finds the delimiter and the header from the start of a file.
namespace headrace {

inline constexpr size_t kMostSampleBytes = size_t{8} << 20;

// The start of a file, up to a line end.
class CsvSample {
 public:
  explicit CsvSample(TextFile& file);

  std::string_view text() const { return {text_.data(), text_.size() - kPadding}; }

  int64_t first_line;
  size_t size_in_file;
  bool is_whole_file;

 private:
  static constexpr size_t kPadding = 64;
  std::string text_;
};

struct SampleRow {
  int64_t line = 0;
  size_t begin = 0;
  size_t cells = 0;
  size_t width = 0;  // up to the last cell that is not empty
  size_t filled = 0;
  size_t numbers = 0;
  bool is_remark = false;
  bool gap_before = false;
  bool starts_quoted = false;
  std::string_view first;  // the first cell, as it is written
};

// The result of splitting the sample with one candidate delimiter.
struct CandidateDialect {
  CsvDialect dialect;
  std::vector<SampleRow> rows;
  size_t header = 0;
  bool has_row_names = false;  // in a first column that the header leaves out
  bool is_table = false;       // of several columns
  int64_t table_line = 0;      // the first line that the delimiter divides
  size_t fitting_rows = 0;
  size_t numbers = 0;
  int64_t words = 0;  // cells that are not numbers; a wrong delimiter makes more

  auto merit() const {
    return std::tuple(is_table, is_table ? -table_line : 0, is_table ? fitting_rows : 0,
                      is_table ? numbers : 0, is_table && numbers > 0 ? -words : 0,
                      rows.empty() ? 0 : rows[header].width);
  }
};

// Tries each usual delimiter, unless one is given.
CandidateDialect best_reading(const CsvSample& sample, std::optional<char> delimiter,
                              const CsvOptions& options);

// Warnings about guesses that may be wrong.
std::optional<std::string> doubt_about(const CandidateDialect& reading, const std::string& path);
std::optional<std::string> doubt_about_spaces(const CsvSample& sample, const CsvOptions& options,
                                              const std::string& path);

}  // namespace headrace
