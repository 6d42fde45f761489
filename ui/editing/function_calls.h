#pragma once

#include "function/syntax/lexer.h"

// The calls in a function's text, for edits that change nothing else in it. Offsets are in bytes.
namespace headrace::ui {

struct CallText {
  struct Argument {
    std::string keyword;  // empty for a positional one
    size_t begin = 0;     // of the value
    size_t end = 0;
  };

  std::string name;
  size_t begin = 0;
  size_t end = 0;
  std::vector<Argument> arguments;

  // The argument at that place, or with that keyword; null if there is none.
  const Argument* find(size_t place, std::string_view keyword) const;
};

// Without comments and line ends.
std::vector<fn::Token> code_tokens_of(std::string_view source);
// Calls of plain names, in the order in which they end.
std::vector<CallText> calls_in(std::string_view source);

inline std::string text_of(std::string_view source, const CallText::Argument& argument) {
  return std::string(source.substr(argument.begin, argument.end - argument.begin));
}
// A line that then only assigns a name to itself is removed.
std::string with_call_replaced(std::string source, const CallText& call, const std::string& text);

}  // namespace headrace::ui
