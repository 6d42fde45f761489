#pragma once

#include "formats/text/numbers.h"
#include "formats/text/text_file.h"
#include "kernels/text/letters.h"

namespace headrace {

struct CsvDialect {
  char delimiter = ',';
  std::optional<char> quote = '"';
  NumberStyle numbers = NumberStyle::Point;
  bool keeps_spaces = false;  // around text, as between tabs
  size_t width = 0;           // the number of columns, once it is known
  // The header's names in lower case. Concatenated files repeat it among their rows.
  std::vector<std::string> header;
};

constexpr std::string_view without_spaces(std::string_view cell) {
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  while (cell.ends_with(' ')) cell.remove_suffix(1);
  return cell;
}

// The length of the whole rows at the start of `text` (see TextFile::Cut). A quote that never closes spoils
// only its own line.
size_t whole_csv_rows(std::string_view text, const CsvDialect& dialect, bool last_chance);

// Goes through rows cell by cell. A quote opens a cell only at its start, so that 5" needs no escape.
class CsvScanner {
 public:
  enum class Flaw { None, TextAfterQuote, UnclosedQuote, SwallowedRows };

  // `text` ends with a line end, and has 64 readable bytes after it. The dialect must outlive the scanner.
  CsvScanner(std::string_view text, const CsvDialect& dialect, int64_t first_line = 1);

  // Passes over rows that have nothing in them or repeat the header. The last row's cells must all have been
  // read.
  bool next_row();
  bool in_row() const { return in_row_; }
  int64_t row_line() const { return row_line_; }
  int64_t line() const { return line_; }
  Flaw flaw() const { return flaw_; }  // of this row, so far
  const char* position() const { return at_; }

  // Returns the cell without its quotes, or the spaces that the dialect drops. The view is valid until the
  // next call.
  [[gnu::always_inline]] std::string_view next_cell() {
    if (*at_ == quote_) return next_quoted_cell();
    const char* end = end_of_unquoted(at_);
    std::string_view cell(at_, end);
    while (cell.ends_with(' ') && !keeps_spaces_) cell.remove_suffix(1);
    end_cell(end);
    return cell;
  }
  // Reads the rest of the row, and returns how many more cells it has up to the last that is not empty.
  size_t finish_row();

  // Reads a row from its start, and returns how many cells it has. For each of the first `dialect.width`,
  // `ends` gets the offset from `origin` of the byte after its delimiter or line end. It needs room for 64
  // more. Text after a closing quote moves no other cell, so it is a flaw only in the columns `checked`.
  size_t split_row(const char* origin, uint32_t* ends, const std::vector<bool>& checked);
  // As next_row() and split_row() for up to `most` rows, as long as they are of the usual kind. `bounds` gets
  // where the first starts, and then `stride` offsets for each: its cells' ends, and the next row's start if
  // that differs. It needs room for 128 more.
  struct Rows {
    int64_t count;
    size_t stride;
  };
  Rows split_rows(const char* origin, int64_t most, uint32_t* bounds);
  // As next_cell(), for the cell that starts at `at`. The scanner loses its place.
  std::string_view cell_at(const char* at);
  // What stands between a cell's quotes, with doubled quotes made single.
  std::string_view unescaped(std::string_view cell);

 private:
  void end_cell(const char* end) {
    at_ = after_cell_ = end + 1;
    if (*end == delimiter_) {
      while (*at_ == ' ' && !keeps_spaces_) ++at_;
      return;
    }
    if (*end == '\r' && at_ != end_ && *at_ == '\n') ++at_;
    in_row_ = false;
    ++line_;
  }
  // The first letter shows of most rows that they are neither empty nor the header.
  bool starts_plainly(char letter) const {
    return static_cast<signed char>(letter) > ' ' && letter != delimiter_ && letter != quote_ &&
           (header_.empty() || (letter | 0x20) != (header_.front()[0] | 0x20));
  }
  bool pass_repeated_header();
  // The first `letter` or line end.
  [[gnu::always_inline]] static const char* next_of(signed char letter, const char* at) {
    for (;; at += sizeof(Letters)) {
      const Letters letters = letters_at(at);
      const uint32_t found = bits_of((letters == letter) | (letters == '\n') | (letters == '\r'));
      if (found != 0) return at + std::countr_zero(found);
    }
  }
  const char* end_of_unquoted(const char* at) const { return next_of(delimiter_, at); }
  const char* simple_closing_quote(bool& has_quotes) const;
  bool are_whole_rows(const char* end) const;
  std::string_view next_quoted_cell();

  const char* at_;
  const char* end_;
  std::span<const std::string> header_;
  char delimiter_;
  std::optional<char> quote_;
  bool keeps_spaces_;
  size_t width_;
  const char* row_start_ = at_;
  const char* after_cell_ = at_;
  bool in_row_ = false;
  Flaw flaw_ = Flaw::None;
  int64_t line_;
  int64_t row_line_ = 0;
  std::vector<char> unescaped_;
};

}  // namespace headrace
