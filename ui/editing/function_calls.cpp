#include "ui/editing/function_calls.h"

#include <algorithm>

namespace headrace::ui {

using Kind = fn::Token::Kind;

const CallText::Argument* CallText::find(size_t place, std::string_view keyword) const {
  if (place < arguments.size() && arguments[place].keyword.empty()) return &arguments[place];
  const auto named = std::ranges::find(arguments, keyword, &Argument::keyword);
  return named == arguments.end() ? nullptr : &*named;
}

std::vector<fn::Token> code_tokens_of(std::string_view source) {
  std::vector<fn::Token> tokens = fn::tokenize_draft(source);
  std::erase_if(tokens, [](const fn::Token& token) {
    return token.kind == Kind::Comment || token.kind == Kind::Newline;
  });
  return tokens;
}

std::vector<CallText> calls_in(std::string_view source) {
  struct Bracket {
    CallText call;  // it has no name if the bracket is not a call's
    size_t first;   // the token at which the present argument starts
  };
  const std::vector<fn::Token> tokens = code_tokens_of(source);
  std::vector<Bracket> open;
  std::vector<CallText> calls;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const fn::Token& token = tokens[index];
    if (token.is("(") || token.is("[") || token.is("{")) {
      const bool is_call = token.is("(") && index > 0 && tokens[index - 1].kind == Kind::Name &&
                           !fn::is_keyword(tokens[index - 1].text) &&
                           !(index > 1 && (tokens[index - 2].is("def") || tokens[index - 2].is(".")));
      open.push_back(
          {is_call ? CallText{tokens[index - 1].text, tokens[index - 1].begin} : CallText(), index + 1});
      continue;
    }
    const bool closes = token.is(")") || token.is("]") || token.is("}");
    if (open.empty() || !(closes || token.is(","))) continue;
    auto& [call, first] = open.back();
    if (first < index) {
      const bool is_named = first + 2 < index && tokens[first + 1].is("=");
      call.arguments.push_back({is_named ? tokens[first].text : "", tokens[first + (is_named ? 2 : 0)].begin,
                                tokens[index - 1].end});
    }
    first = index + 1;
    if (!closes) continue;
    call.end = token.end;
    if (!call.name.empty()) calls.push_back(std::move(call));
    open.pop_back();
  }
  return calls;
}

std::string with_call_replaced(std::string source, const CallText& call, const std::string& text) {
  source.replace(call.begin, call.end - call.begin, text);
  const size_t line = source.rfind('\n', call.begin) + 1;
  const size_t line_end = source.find('\n', call.begin);
  if (line == 0 || line_end == std::string::npos) return source;
  const std::vector<fn::Token> left = code_tokens_of(std::string_view(source).substr(line, line_end - line));
  if (left.size() != 3 || !left[1].is("=") || left[0].text != left[2].text) return source;
  // A block may not become empty.
  const std::vector<fn::Token> before = code_tokens_of(std::string_view(source).substr(0, line));
  const size_t indent = left[0].begin;
  const bool has_sequel = source.find_first_not_of(" \t", line_end + 1) - (line_end + 1) == indent;
  if (!before.empty() && before.back().is(":") && !has_sequel) return source;
  return source.erase(line, line_end + 1 - line);
}

}  // namespace headrace::ui
