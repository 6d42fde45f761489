#include "function/syntax/lexer.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace headrace::fn {
namespace {

using Kind = Token::Kind;

// Longest first, so that the first match is the right one.
constexpr std::string_view kOperators[] = {
    "**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=",
    "/=",  "%=",  "&=",  "|=",  "^=",  "@=", "->", "+",  "-",  "*",  "/",  "%",  "@",  "&",  "|",  "^",
    "~",   "<",   ">",   "(",   ")",   "[",  "]",  "{",  "}",  ",",  ":",  ".",  ";",  "="};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_continuation(char c) { return (c & 0xC0) == 0x80; }
bool is_name_part(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

void append_utf8(std::string& text, uint32_t code) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>((0xFF80 >> trailing) | (code >> (6 * trailing))));
  for (int i = trailing - 1; i >= 0; --i)
    text.push_back(static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F)));
}

class Lexer {
 public:
  Lexer(std::string_view source, TextPosition start) : rest_(source), here_(start) {}

  std::vector<Token> run() {
    bool line_start = true;
    while (!rest_.empty()) {
      if (std::exchange(line_start, false)) read_indentation();
      const char c = peek();
      if (c == '\n') {
        if (brackets_.empty()) end_line();
        line_start = brackets_.empty();
        advance();
      } else if (c == '#') {
        advance(std::min(rest_.find('\n'), rest_.size()));
      } else if (c == ' ' || c == '\t' || c == '\r') {
        advance();
      } else if (rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
        advance(rest_.find('\n') + 1);
      } else if (!rest_.empty()) {
        read_token();
      }
    }
    if (!brackets_.empty()) {
      throw Error(fmt::format("this {} is never closed.", brackets_.back().text), brackets_.back().position);
    }
    end_line();
    for (; indents_.size() > 1; indents_.pop_back()) add(Kind::Dedent);
    add(Kind::End);
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  std::string_view advance(size_t count = 1) {
    const std::string_view taken = rest_.substr(0, count);
    for (const char c : taken) {
      if (c == '\n') {
        here_ = {here_.line + 1, 1};
      } else if (!is_continuation(c)) {
        ++here_.column;
      }
    }
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void add(Kind kind) { tokens_.push_back({.kind = kind, .position = here_}); }

  void end_line() {
    if (!tokens_.empty() && tokens_.back().kind != Kind::Newline) add(Kind::Newline);
  }

  void read_indentation() {
    int width = 0;
    for (; peek() == ' ' || peek() == '\t'; advance())
      width = peek() == ' ' ? width + 1 : (width / 8 + 1) * 8;
    if (rest_.empty() || peek() == '\n' || peek() == '\r' || peek() == '#') return;
    if (indents_.empty()) indents_.push_back(width);
    if (width > indents_.back()) {
      indents_.push_back(width);
      return add(Kind::Indent);
    }
    for (; indents_.size() > 1 && width < indents_.back(); indents_.pop_back()) add(Kind::Dedent);
    if (width != indents_.back()) throw Error("this line's indentation matches no outer block.", here_);
  }

  void read_token() {
    Token token{.position = here_};
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      read_number(token);
    } else {
      token.kind = Kind::Name;
      while (is_name_part(peek())) token.text += advance();
      const std::string prefix = lower_ascii(token.text);
      const bool quoted = peek() == '"' || peek() == '\'';
      if (quoted && prefix.size() <= 2 && prefix.find_first_not_of("bfru") == std::string::npos) {
        read_text(token, prefix);
      } else if (token.text.empty()) {
        read_operator(token);
      }
    }
    tokens_.push_back(std::move(token));
  }

  void read_number(Token& token) {
    const size_t radix = peek() == '0' ? std::string_view("xXoObB").find(peek(1)) : std::string_view::npos;
    const int base = radix == std::string_view::npos ? 10 : (radix < 2 ? 16 : radix < 4 ? 8 : 2);
    const auto signs_exponent = [&] {
      return base == 10 && (peek() == '+' || peek() == '-') && (token.text.back() | 0x20) == 'e';
    };
    while (is_name_part(peek()) || peek() == '.' || signs_exponent()) token.text += advance();

    std::string digits = token.text.substr(base == 10 ? 0 : 2);
    std::erase(digits, '_');
    const char* end = digits.data() + digits.size();
    token.kind = base == 10 && digits.find_first_of(".eE") != std::string::npos ? Kind::Float : Kind::Integer;
    const auto result = token.kind == Kind::Float ? std::from_chars(digits.data(), end, token.number)
                                                  : std::from_chars(digits.data(), end, token.integer, base);
    if (result.ec == std::errc::result_out_of_range) {
      throw Error(fmt::format("{} does not fit in 64 bits.", token.text), token.position);
    }
    if (result.ec != std::errc() || result.ptr != end) {
      throw Error(fmt::format("{} is not a number.", token.text), token.position);
    }
  }

  void read_text(Token& token, std::string_view prefix) {
    const auto has = [&](char letter) { return prefix.find(letter) != std::string_view::npos; };
    const std::string quote(peek(1) == peek() && peek(2) == peek() ? 3 : 1, peek());
    token.kind = has('f') ? Kind::FormatText : Kind::Text;
    token.text.clear();
    advance(quote.size());
    while (!rest_.starts_with(quote)) {
      if (rest_.empty() || (peek() == '\n' && quote.size() == 1)) {
        throw Error(fmt::format("this text has no closing {}.", quote), token.position);
      }
      if (peek() != '\\') {
        token.text += advance();
      } else if (has('r')) {
        token.text += advance(2);
      } else {
        read_escape(token.text, has('b'));
      }
    }
    advance(quote.size());
  }

  void read_escape(std::string& text, bool raw_bytes) {
    constexpr std::string_view kLetters = "abfnrtv\\'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
    const TextPosition position = here_;
    advance();
    uint32_t code = 0;
    if (const size_t known = kLetters.find(peek()); known != std::string_view::npos) {
      advance();
      code = static_cast<uint8_t>(kMeanings[known]);
    } else if (peek() >= '0' && peek() <= '7') {
      for (int i = 0; i < 3 && peek() >= '0' && peek() <= '7'; ++i) code = code * 8 + (advance()[0] - '0');
    } else if (peek() == 'x' || (!raw_bytes && (peek() == 'u' || peek() == 'U'))) {
      const size_t length = peek() == 'x' ? 2 : peek() == 'u' ? 4 : 8;
      const std::string_view digits = advance(length + 1).substr(1);
      const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
      if (end != digits.data() + length || code > 0x10FFFF) {
        throw Error(fmt::format("this escape needs {} hexadecimal digits that name a character.", length),
                    position);
      }
    } else if (peek() == '\n') {
      advance();
      return;
    } else {
      code = '\\';
    }
    raw_bytes ? text.push_back(static_cast<char>(code)) : append_utf8(text, code);
  }

  void read_operator(Token& token) {
    const auto* found = std::find_if(std::begin(kOperators), std::end(kOperators),
                                     [&](std::string_view text) { return rest_.starts_with(text); });
    if (found == std::end(kOperators)) {
      throw Error(peek() == '$' ? "write a variable's bare name in a function, without ${}."
                                : fmt::format("unexpected character {:?}.", peek()),
                  here_);
    }
    token.kind = Kind::Operator;
    token.text = advance(found->size());
    constexpr std::string_view kOpening = "([{";
    if (kOpening.find(token.text[0]) != std::string_view::npos) brackets_.push_back(token);
    if (const size_t kind = std::string_view(")]}").find(token.text[0]); kind != std::string_view::npos) {
      if (brackets_.empty() || brackets_.back().text[0] != kOpening[kind]) {
        throw Error(fmt::format("this {} closes no {}.", token.text, kOpening[kind]), token.position);
      }
      brackets_.pop_back();
    }
  }

  std::string_view rest_;
  TextPosition here_;
  std::vector<Token> tokens_;
  std::vector<Token> brackets_;
  std::vector<int> indents_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source, TextPosition start) {
  return Lexer(source, start).run();
}

}  // namespace headrace::fn
