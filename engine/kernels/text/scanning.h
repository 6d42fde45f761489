#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

// Loops that look at 64 letters at a time. Unless one says otherwise, it reads up to 64 bytes past its text,
// and writes up to 64 offsets past those that it finds.
#include "kernels/text/letters.h"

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
// As split_plain_row(), for up to `most` rows that are each on one line, which ends with LF or, if
// `has_returns`, with CR LF. The offset after a row's LF is written too. Returns how many rows it split,
// which may be none.
int64_t split_plain_rows(std::string_view text, CsvRowShape shape, bool has_returns, int64_t most,
                         uint32_t base, uint32_t* out);
// The length of the whole rows at the start of `text` if all of it is plain, or else 0.
size_t end_of_plain_rows(std::string_view text, CsvRowShape shape);

struct StringEnd {
  const char* at;  // the closing quote or a control character; at or past the end if there is neither
  bool has_escapes;
};

// `text` starts just inside a JSON string.
StringEnd end_of_json_string(std::string_view text);
// The same, but with no call for a string of under 16 letters.
[[gnu::always_inline]] inline StringEnd end_of_short_json_string(std::string_view text) {
  const Letters letters = letters_at(text.begin());
  const uint32_t stops = bits_of((letters == '"') | (letters == '\\') | ((letters & -' ') == 0));
  const char* stop = text.data() + std::countr_zero(stops | 1U << sizeof(Letters));
  return stops != 0 && *stop == '"' ? StringEnd{stop, false} : end_of_json_string(text);
}

}  // namespace headrace::scan
