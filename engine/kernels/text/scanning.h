#pragma once

#include <cstdint>
#include <string_view>

// Loops that look at 64 letters at a time. Unless one says otherwise, it reads up to 64 bytes past its text,
// and writes up to 64 offsets past those that it finds.
namespace headrace::scan {

// It reads nothing past the text.
int64_t count_letter(std::string_view text, char letter);

// These write the offset after each match, plus `base`, and return the end of what they wrote.
uint32_t* find_letters(std::string_view text, char letter, uint32_t base, uint32_t* out);
uint32_t* find_spaces(std::string_view text, uint32_t base, uint32_t* out);

struct CsvRowShape {
  char delimiter;
  char quote;  // a line end stands for none
  size_t width;
};

// Splits the usual CSV row: it is on one line, has the table's width, and has quotes only around whole cells
// or doubled within them. Writes the offset after each cell's delimiter or line end, plus `base`. Returns
// false for any other row.
bool split_plain_row(const char* row, CsvRowShape shape, uint32_t base, uint32_t* out);

struct StringEnd {
  const char* at;  // the closing quote or a control character; at or past the end if there is neither
  bool has_escapes;
  bool may_be_beyond_ascii;
};

// `text` starts just inside a JSON string.
StringEnd end_of_json_string(std::string_view text);

}  // namespace headrace::scan
