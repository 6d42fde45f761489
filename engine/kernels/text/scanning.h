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

inline constexpr size_t kLongestReplacement = 16;
// These return the end of the result, after which they may have written 64 bytes.
char* replace_letter(std::string_view text, char letter, std::string_view with, char* out);
char* undouble(std::string_view text, char letter, char* out);

struct CsvRowShape {
  char delimiter;
  char quote;  // a line end stands for none
  size_t width = 0;
};

// A CSV row is plain if its quotes stand only around whole cells, or doubled within them.
enum class PlainRow { No, OnOneLine, OnSeveralLines };

// Splits the row that starts at `row` if it is plain and has the table's width. Writes the offset after each
// cell's delimiter or line end, plus `base`. The text has a line end just before `end`.
PlainRow split_plain_row(const char* row, const char* end, CsvRowShape shape, uint32_t base, uint32_t* out);
// The length of the whole rows at the start of `text` if all of it is plain, or else 0.
size_t end_of_plain_rows(std::string_view text, CsvRowShape shape);

struct StringEnd {
  const char* at;  // the closing quote or a control character; at or past the end if there is neither
  bool has_escapes;
};

// `text` starts just inside a JSON string.
StringEnd end_of_json_string(std::string_view text);

}  // namespace headrace::scan
