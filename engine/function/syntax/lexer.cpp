#include "function/syntax/lexer.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "core/characters.h"
#include "core/text.h"

namespace headrace::fn {
namespace {

// Longest first, so that the first match is the right one.
constexpr std::string_view kOperators[] = {
    "**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=", "*=",
    "/=",  "%=",  "&=",  "|=",  "^=",  "@=", "->", "+",  "-",  "*",  "/",  "%",  "@",  "&",  "|",  "^",
    "~",   "<",   ">",   "(",   ")",   "[",  "]",  "{",  "}",  ",",  ":",  ".",  ";",  "="};

constexpr std::string_view kPythonOnlyKeywords[] = {"as",       "async",   "await", "class",  "del",
                                                    "except",   "finally", "from",  "global", "import",
                                                    "nonlocal", "raise",   "try",   "with",   "yield"};

// Deeper f-strings in a draft are left whole, which bounds the work on hostile text.
constexpr int kMaxDraftFormatDepth = 4;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_continuation(char c) { return (c & 0xC0) == 0x80; }
bool is_name_part(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

// A field of an f-string, as indices into the token's text.
struct FieldSpan {
  std::string literal;  // what stands before it
  size_t open = 0;      // its {, or the end of the text if there are no more fields
  size_t expression_end = 0;
  size_t format_begin = 0;                // its colon, or else its }
  size_t close = std::string_view::npos;  // its }, if the braces match
};

FieldSpan next_field(std::string_view text, size_t at) {
  FieldSpan field;
  for (; at < text.size(); ++at) {
    if (text[at] == '{' || text[at] == '}') {
      if (at + 1 == text.size() || text[at + 1] != text[at]) break;
      ++at;
    }
    field.literal += text[at];
  }
  field.open = at;
  if (at == text.size() || text[at] == '}') return field;
  for (int depth = 0; ++at < text.size();) {
    const char c = text[at];
    if (depth == 0 && (c == '}' || c == ':')) break;
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c == '"' || c == '\'') at = std::min(text.find(c, at + 1), text.size());
  }
  field.expression_end = field.format_begin = std::min(at, text.size());
  field.close = text.find('}', at);
  if (text[field.expression_end - 1] == '=') {  // f"{x=}" prints its own text too
    field.literal += text.substr(field.open + 1, field.expression_end - field.open - 1);
    --field.expression_end;
  }
  return field;
}

class Lexer {
 public:
  enum class Mode : uint8_t { Strict, Draft };

  Lexer(std::string_view source, Mode mode) : rest_(source), mode_(mode) {}

  // Reads a range of an f-string's text, and gives the tokens their locations in the whole source.
  Lexer(const Token& format_text, size_t begin, size_t end, Mode mode, int format_depth = 0)
      : rest_(std::string_view(format_text.text).substr(begin, end - begin)),
        mode_(mode),
        locations_(std::span(format_text.locations).subspan(begin)),
        format_depth_(format_depth) {}

  std::vector<Token> run() {
    bool line_start = true;
    while (!rest_.empty()) {
      if (std::exchange(line_start, false) && mode_ == Mode::Strict) read_indentation();
      const char c = peek();
      if (c == '\n') {
        if (brackets_.empty()) end_line();
        line_start = brackets_.empty();
        advance();
      } else if (c == ' ' || c == '\t' || c == '\r') {
        advance();
      } else if (rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
        advance(rest_.find('\n') + 1);
      } else if (!rest_.empty()) {
        read_token();
      }
    }
    if (mode_ == Mode::Draft) return std::move(tokens_);
    if (!brackets_.empty()) {
      throw Error(fmt::format("this {} is never closed.", brackets_.back().text), brackets_.back().position);
    }
    end_line();
    for (; indents_.size() > 1; indents_.pop_back()) add(Token::Kind::Dedent);
    add(Token::Kind::End);
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  SourceLocation here() const { return locations_.empty() ? read_ : locations_[read_.offset]; }

  // In a draft it returns, and the caller carries on as best it can.
  void reject(std::string message, TextPosition position) const {
    if (mode_ == Mode::Strict) throw Error(std::move(message), position);
  }

  std::string_view advance(size_t count = 1) {
    const std::string_view taken = rest_.substr(0, count);
    for (const char c : taken) {
      if (c == '\n') {
        read_.position = {read_.position.line + 1, 1};
      } else if (!is_continuation(c)) {
        ++read_.position.column;
      }
    }
    rest_.remove_prefix(taken.size());
    read_.offset += taken.size();
    return taken;
  }

  static Token token_at(SourceLocation location, Token::Kind kind) {
    return {.kind = kind, .position = location.position, .begin = location.offset, .end = location.offset};
  }

  void add(Token::Kind kind) { tokens_.push_back(token_at(here(), kind)); }

  void end_line() {
    if (!tokens_.empty() && tokens_.back().kind != Token::Kind::Newline) add(Token::Kind::Newline);
  }

  void read_indentation() {
    int width = 0;
    for (; peek() == ' ' || peek() == '\t'; advance())
      width = peek() == ' ' ? width + 1 : (width / 8 + 1) * 8;
    if (rest_.empty() || peek() == '\n' || peek() == '\r' || peek() == '#') return;
    if (indents_.empty()) indents_.push_back(width);
    if (width > indents_.back()) {
      indents_.push_back(width);
      return add(Token::Kind::Indent);
    }
    for (; indents_.size() > 1 && width < indents_.back(); indents_.pop_back()) add(Token::Kind::Dedent);
    if (width != indents_.back())
      throw Error("this line's indentation matches no outer block.", here().position);
  }

  void read_token() {
    Token token = token_at(here(), Token::Kind::Name);
    if (peek() == '#') {
      token.kind = Token::Kind::Comment;
      advance(rest_.find('\n'));
      if (mode_ == Mode::Strict) return;
    } else if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      read_number(token);
    } else {
      token.text = advance(std::ranges::find_if_not(rest_, is_name_part) - rest_.begin());
      const std::string prefix = lower_ascii(token.text);
      const bool quoted = peek() == '"' || peek() == '\'';
      if (quoted && prefix.size() <= 2 && prefix.find_first_not_of("bfru") == std::string::npos) {
        read_text(token, prefix);
      } else if (token.text.empty() && !read_operator(token)) {
        return;
      }
    }
    token.end = here().offset;
    if (mode_ == Mode::Draft && token.kind == Token::Kind::FormatText && format_depth_ < kMaxDraftFormatDepth)
      return add_format_parts(token);
    tokens_.push_back(std::move(token));
  }

  void add_format_parts(const Token& whole) {
    const auto add_literal = [&](SourceLocation begin, size_t end) {
      tokens_.push_back(token_at(begin, Token::Kind::FormatText));
      tokens_.back().end = end;
    };
    const auto add_code = [&](size_t begin, size_t end) {
      for (Token& token : Lexer(whole, begin, end, Mode::Draft, format_depth_ + 1).run())
        tokens_.push_back(std::move(token));
    };
    SourceLocation literal{whole.position, whole.begin};
    for (FieldSpan field = next_field(whole.text, 0); field.expression_end > 0;) {
      add_literal(literal, whole.locations[field.open].offset);
      add_code(field.open, field.expression_end);
      literal = whole.locations[field.expression_end];
      if (field.close == std::string_view::npos) break;
      if (field.close > field.expression_end) add_literal(literal, whole.locations[field.close].offset);
      add_code(field.close, field.close + 1);
      literal = whole.locations[field.close + 1];
      field = next_field(whole.text, field.close + 1);
    }
    add_literal(literal, whole.end);
    tokens_.back().missing_quote = whole.missing_quote;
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
    token.kind = base == 10 && digits.find_first_of(".eE") != std::string::npos ? Token::Kind::Float
                                                                                : Token::Kind::Integer;
    const auto result = token.kind == Token::Kind::Float
                            ? std::from_chars(digits.data(), end, token.number)
                            : std::from_chars(digits.data(), end, token.integer, base);
    if (result.ec == std::errc::result_out_of_range) {
      reject(fmt::format("{} does not fit in 64 bits.", token.text), token.position);
    }
    if (result.ec != std::errc() || result.ptr != end) {
      reject(fmt::format("{} is not a number.", token.text), token.position);
    }
  }

  void read_text(Token& token, std::string_view prefix) {
    const auto has = [&](char letter) { return prefix.find(letter) != std::string_view::npos; };
    const std::string quote(peek(1) == peek() && peek(2) == peek() ? 3 : 1, peek());
    token.kind = has('f') ? Token::Kind::FormatText : Token::Kind::Text;
    token.text.clear();
    advance(quote.size());
    const auto locate_new_bytes = [&, formats = has('f')](SourceLocation location, size_t count) {
      if (formats) token.locations.resize(count, location);
    };
    while (!rest_.starts_with(quote)) {
      if (rest_.empty() || (peek() == '\n' && quote.size() == 1)) {
        reject(fmt::format("this text has no closing {}.", quote), token.position);
        token.missing_quote = quote;
        break;
      }
      SourceLocation location = here();
      if (peek() != '\\') {
        token.text += advance();
      } else if (has('r')) {
        token.text += advance();
        locate_new_bytes(location, token.text.size());
        location = here();
        token.text += advance();
      } else {
        read_escape(token.text, has('b'));
      }
      locate_new_bytes(location, token.text.size());
    }
    locate_new_bytes(here(), token.text.size() + 1);
    advance(quote.size() - token.missing_quote.size());
  }

  void read_escape(std::string& text, bool raw_bytes) {
    constexpr std::string_view kLetters = "abfnrtv\\'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
    const TextPosition position = here().position;
    advance();
    uint32_t code = 0;
    if (const size_t known = kLetters.find(peek()); known != std::string_view::npos) {
      advance();
      code = static_cast<uint8_t>(kMeanings[known]);
    } else if (peek() >= '0' && peek() <= '7') {
      for (int i = 0; i < 3 && peek() >= '0' && peek() <= '7'; ++i) code = code * 8 + (advance()[0] - '0');
    } else if (peek() == 'x' || (!raw_bytes && (peek() == 'u' || peek() == 'U'))) {
      const size_t length = peek() == 'x' ? 2 : peek() == 'u' ? 4 : 8;
      const std::string_view digits = rest_.substr(1, length);
      const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
      if (static_cast<size_t>(end - digits.data()) != length || code > 0x10FFFF) {
        return reject(fmt::format("this escape needs {} hexadecimal digits that name a character.", length),
                      position);
      }
      advance(length + 1);
    } else if (peek() == '\n') {
      advance();
      return;
    } else {
      code = '\\';
    }
    raw_bytes ? text.push_back(static_cast<char>(code)) : append_character(text, static_cast<int32_t>(code));
  }

  // False if the next character starts no token.
  bool read_operator(Token& token) {
    const auto* found = std::find_if(std::begin(kOperators), std::end(kOperators),
                                     [&](std::string_view text) { return rest_.starts_with(text); });
    if (found == std::end(kOperators)) {
      reject(peek() == '$' ? "write a variable's bare name in a function, without ${}."
                           : fmt::format("unexpected character {:?}.", peek()),
             token.position);
      advance();
      return false;
    }
    token.kind = Token::Kind::Operator;
    token.text = advance(found->size());
    constexpr std::string_view kOpening = "([{";
    if (kOpening.find(token.text[0]) != std::string_view::npos) brackets_.push_back(token);
    if (const size_t kind = std::string_view(")]}").find(token.text[0]); kind != std::string_view::npos) {
      if (brackets_.empty() || brackets_.back().text[0] != kOpening[kind]) {
        reject(fmt::format("this {} closes no {}.", token.text, kOpening[kind]), token.position);
      } else {
        brackets_.pop_back();
      }
    }
    return true;
  }

  std::string_view rest_;
  Mode mode_;
  SourceLocation read_{{1, 1}};                // how far it has read of its own text
  std::span<const SourceLocation> locations_;  // empty unless that text is from an f-string
  int format_depth_ = 0;
  std::vector<Token> tokens_;
  std::vector<Token> brackets_;
  std::vector<int> indents_;
};

}  // namespace

bool is_keyword(std::string_view word) {
  return std::ranges::count(kKeywords, word) + std::ranges::count(kPythonOnlyKeywords, word) > 0;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_part) && !is_keyword(text);
}

std::vector<Token> tokenize(std::string_view source) { return Lexer(source, Lexer::Mode::Strict).run(); }

std::vector<Token> tokenize_draft(std::string_view source) { return Lexer(source, Lexer::Mode::Draft).run(); }

std::vector<FormatPart> split_format(const Token& format_text) {
  const std::string& text = format_text.text;
  std::vector<FormatPart> parts;
  FieldSpan field = next_field(text, 0);
  for (; field.open < text.size(); field = next_field(text, field.close + 1)) {
    if (field.close == std::string_view::npos) {
      throw Error("this f-string has an unmatched brace. Write {{ or }} for a brace itself.",
                  format_text.locations[field.open + 1].position);
    }
    const size_t format = std::min(field.format_begin + 1, field.close);
    parts.push_back({field.literal,
                     Lexer(format_text, field.open + 1, field.expression_end, Lexer::Mode::Strict).run(),
                     text.substr(format, field.close - format)});
  }
  parts.push_back({field.literal});
  return parts;
}

size_t offset_of(std::string_view source, TextPosition position) {
  size_t offset = 0;
  for (int line = 1; line < position.line; ++line) offset = source.find('\n', offset) + 1;
  for (int column = 1; column < position.column; ++column) {
    ++offset;
    while (offset < source.size() && is_continuation(source[offset])) ++offset;
  }
  return offset;
}

}  // namespace headrace::fn
