#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace headrace::fn {

inline constexpr std::string_view kKeywords[] = {
    "def",   "lambda",   "return", "if",   "in",  "is", "else", "elif", "for",   "while",
    "break", "continue", "assert", "pass", "and", "or", "not",  "True", "False", "None"};

// Whether it is one of kKeywords, or a keyword of Python that the function language lacks.
bool is_keyword(std::string_view word);
// Whether a function can use all of `text` as the name of a variable.
bool is_name(std::string_view text);

struct SourceLocation {
  TextPosition position;
  size_t offset = 0;  // in bytes
};

struct Token {
  enum class Kind : uint8_t {
    Name,
    Integer,
    Float,
    Text,
    FormatText,
    Operator,
    Comment,  // only from tokenize_draft()
    Newline,
    Indent,
    Dedent,
    End
  };

  Kind kind = Kind::End;
  std::string text;  // a string has no quotes here, and its escapes are resolved
  TextPosition position;
  size_t begin = 0;  // the token's bytes in the source
  size_t end = 0;
  int64_t integer = 0;
  double number = 0;
  std::string missing_quote;              // what would close a string that was left open in a draft
  std::vector<SourceLocation> locations;  // where each byte of an f-string's `text` is, and then its end

  // Whether it is this operator, keyword or name.
  bool is(std::string_view word) const {
    return (kind == Kind::Operator || kind == Kind::Name) && text == word;
  }
};

// Splits Python text into tokens, ending with Newline and End. Throws Error.
std::vector<Token> tokenize(std::string_view source);

// The same for text that is still being typed, so it never throws. It keeps comments, skips characters that
// make no token, and gives no Indent, Dedent or End. An f-string becomes FormatText tokens for its literal
// parts, with the braces and the tokens of each field between them.
std::vector<Token> tokenize_draft(std::string_view source);

// A literal part of an f-string, and the field that follows it.
struct FormatPart {
  std::string literal;
  std::vector<Token> field;  // empty in the last part
  std::string format;        // what follows the field's colon
};

// Throws Error.
std::vector<FormatPart> split_format(const Token& format_text);

// The byte at that position. Columns count characters, not bytes.
size_t offset_of(std::string_view source, TextPosition position);

}  // namespace headrace::fn
