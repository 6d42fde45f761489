#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace headrace::fn {

struct Token {
  enum class Kind : uint8_t {
    Name,
    Integer,
    Float,
    Text,
    FormatText,
    Operator,
    Newline,
    Indent,
    Dedent,
    End
  };

  Kind kind = Kind::End;
  std::string text;  // for Text, with its escapes resolved
  TextPosition position;
  int64_t integer = 0;
  double number = 0;
};

// Splits Python text into tokens, ending with Newline and End. `start` is the place of its first character.
// Throws Error.
std::vector<Token> tokenize(std::string_view source, TextPosition start = {1, 1});

}  // namespace headrace::fn
