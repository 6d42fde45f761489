#include "function/syntax/expression_parser.h"

#include <algorithm>

#include "function/syntax/parser.h"

namespace headrace::fn {
namespace {

using Kind = Expression::Kind;

// Returns 0 for a token that is not a binary operator.
int precedence_of(const Token& token) {
  constexpr std::pair<std::string_view, int> kLevels[] = {{"|", 1},  {"^", 2},  {"&", 3}, {"<<", 4},
                                                          {">>", 4}, {"+", 5},  {"-", 5}, {"*", 6},
                                                          {"/", 6},  {"//", 6}, {"%", 6}, {"@", 6}};
  for (const auto& [text, level] : kLevels) {
    if (token.kind == Token::Kind::Operator && token.text == text) return level;
  }
  return 0;
}

[[noreturn]] void too_deep(TextPosition position) {
  throw Error(fmt::format("this nests more than {} deep. Split it into several statements.", kMaxSyntaxDepth),
              position);
}

void add_part(Expression& whole, Expression part) {
  whole.height = std::max(whole.height, part.height + 1);
  if (whole.height > kMaxSyntaxDepth) too_deep(whole.position);
  whole.parts.push_back(std::move(part));
}

template <typename... Parts>
Expression make(Kind kind, TextPosition position, std::string text, Parts... parts) {
  Expression whole{.kind = kind, .position = position, .text = std::move(text)};
  (add_part(whole, std::move(parts)), ...);
  return whole;
}

}  // namespace

ExpressionParser::Nested::Nested(ExpressionParser& parser) : parser_(parser) {
  if (++parser.depth_ > kMaxSyntaxDepth) too_deep(parser.peek().position);
}

const Token& ExpressionParser::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool ExpressionParser::accept(std::string_view text) {
  if (!at(text)) return false;
  ++next_;
  return true;
}

bool ExpressionParser::accept(Token::Kind kind) {
  if (peek().kind != kind) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (!accept(text)) unexpected(fmt::format("\"{}\"", text));
}

std::string ExpressionParser::name() {
  if (peek().kind != Token::Kind::Name || is_keyword(peek().text)) unexpected("a name");
  return take().text;
}

void ExpressionParser::unexpected(std::string_view wanted) const {
  const Token& token = peek();
  std::string found = fmt::format("\"{}\"", token.text);
  if (token.kind == Token::Kind::Newline) found = "the end of the line";
  if (token.kind == Token::Kind::Indent) found = "an indented line";
  if (token.kind == Token::Kind::Dedent || token.kind == Token::Kind::End) found = "the end of the block";
  throw Error(fmt::format("expected {}, but found {}.", wanted, found), token.position);
}

void ExpressionParser::parameters(Definition& definition, std::string_view closing) {
  const auto skip_annotation = [&] {
    if (closing == ")" && accept(":")) expression();
  };
  while (!at(closing)) {
    const TextPosition position = peek().position;
    if (!definition.rest.empty()) throw Error(fmt::format("**{} must come last.", definition.rest), position);
    if (at("*")) throw Error("a function cannot take *arguments. Name each one, or use **rest.", position);
    const bool is_rest = accept("**");
    Parameter parameter{.name = name(), .position = position};
    for (const Parameter& earlier : definition.parameters) {
      if (earlier.name == parameter.name)
        throw Error(fmt::format("two parameters are called {}.", earlier.name), position);
    }
    skip_annotation();
    if (is_rest) {
      definition.rest = parameter.name;
    } else {
      if (accept("=")) parameter.fallback = std::make_shared<const Expression>(expression());
      definition.parameters.push_back(std::move(parameter));
    }
    if (!accept(",")) break;
  }
  expect(closing);
}

void ExpressionParser::require_assignable(const Expression& target) {
  if (target.kind == Kind::Tuple || target.kind == Kind::List) {
    for (const Expression& part : target.parts) require_assignable(part);
    return;
  }
  const Expression* root = &target;
  while (root->kind == Kind::Subscript) root = root->parts.data();
  if (root->kind != Kind::Name) {
    throw Error("only a name, a part of one such as x[0], or a tuple of those can be assigned to.",
                target.position);
  }
}

Expression ExpressionParser::loop_target() {
  Expression target = postfix();
  if (at(",")) {
    const TextPosition position = target.position;
    target = make(Kind::Tuple, position, {}, std::move(target));
    while (accept(",") && !at("in")) add_part(target, postfix());
  }
  require_assignable(target);
  expect("in");
  return target;
}

Expression ExpressionParser::expression_list() {
  const TextPosition position = peek().position;
  Expression first = expression();
  if (!at(",")) return first;
  Expression tuple = make(Kind::Tuple, position, {}, std::move(first));
  while (accept(",") && peek().kind != Token::Kind::Newline && !at("=") && !at(":")) add_part(tuple, item());
  return tuple;
}

Expression ExpressionParser::expression() {
  const Nested nested(*this);
  if (at("lambda")) return lambda();
  Expression then = logical(true);
  if (!at("if")) return then;
  const TextPosition position = take().position;
  Expression condition = logical(true);
  expect("else");
  return make(Kind::Conditional, position, {}, std::move(condition), std::move(then), expression());
}

Expression ExpressionParser::lambda() {
  Definition definition{.name = "lambda", .position = take().position};
  parameters(definition, ":");
  Statement result{.kind = Statement::Kind::Return, .position = peek().position};
  result.parts.push_back(expression());
  definition.body.push_back(std::move(result));
  const TextPosition position = definition.position;
  return {.kind = Kind::Lambda,
          .position = position,
          .definition = std::make_shared<const Definition>(std::move(definition))};
}

Expression ExpressionParser::logical(bool is_or) {
  Expression left = is_or ? logical(false) : negation();
  if (!at(is_or ? "or" : "and")) return left;
  // Grouping to the right means the same, and lets each operand be tested once.
  const Nested nested(*this);
  const Token& word = take();
  return make(Kind::Logical, word.position, word.text, std::move(left), logical(is_or));
}

Expression ExpressionParser::negation() {
  if (!at("not")) return comparison();
  const Nested nested(*this);
  const TextPosition position = take().position;
  return make(Kind::Unary, position, "not", negation());
}

Expression ExpressionParser::comparison() {
  Expression first = binary(1);
  const TextPosition position = peek().position;
  const auto take_operator = [&]() -> std::string {
    if (accept("is")) return accept("not") ? "is not" : "is";
    if (at("not") && at("in", 1)) {
      next_ += 2;
      return "not in";
    }
    for (const char* text : {"==", "!=", "<", "<=", ">", ">=", "in"}) {
      if (accept(text)) return text;
    }
    return {};
  };
  std::string label = take_operator();
  if (label.empty()) return first;
  Expression chain = make(Kind::Comparison, position, {}, std::move(first));
  for (; !label.empty(); label = take_operator()) {
    if (chain.labels.size() == kMaxSyntaxDepth) too_deep(position);
    chain.labels.push_back(label);
    add_part(chain, binary(1));
  }
  return chain;
}

Expression ExpressionParser::binary(int least_precedence) {
  Expression left = unary();
  while (precedence_of(peek()) >= least_precedence) {
    const Token& sign = take();
    left = make(Kind::Binary, sign.position, sign.text, std::move(left), binary(precedence_of(sign) + 1));
  }
  return left;
}

Expression ExpressionParser::unary() {
  if (at("-") || at("+") || at("~")) {
    const Nested nested(*this);
    const Token& sign = take();
    return make(Kind::Unary, sign.position, sign.text, unary());
  }
  Expression base = postfix();
  if (!at("**")) return base;
  const Nested nested(*this);
  const TextPosition position = take().position;
  return make(Kind::Binary, position, "**", std::move(base), unary());
}

Expression ExpressionParser::postfix() {
  Expression result = atom();
  while (true) {
    const TextPosition position = peek().position;
    if (accept("(")) {
      result = call(std::move(result));
    } else if (accept("[")) {
      Expression key = index();
      if (at(",")) key = make(Kind::Tuple, position, {}, std::move(key));
      while (accept(",") && !at("]")) add_part(key, index());
      expect("]");
      result = make(Kind::Subscript, position, {}, std::move(result), std::move(key));
    } else if (accept(".")) {
      const TextPosition name_position = peek().position;
      result = make(Kind::Attribute, name_position, name(), std::move(result));
    } else {
      return result;
    }
  }
}

Expression ExpressionParser::call(Expression function) {
  const TextPosition position = function.position;
  Expression result = make(Kind::Call, position, {}, std::move(function));
  while (!at(")")) {
    std::string label;
    if (accept("**")) {
      label = "**";
    } else if (at("=", 1)) {
      label = name();
      take();
    } else if (!result.labels.empty() && !result.labels.back().empty()) {
      throw Error("an argument without a name cannot follow one with a name.", peek().position);
    }
    Expression argument = label.empty() ? item() : expression();
    add_part(result, at("for") ? comprehension(std::move(argument), "list") : std::move(argument));
    result.labels.push_back(std::move(label));
    if (!accept(",")) break;
  }
  expect(")");
  return result;
}

Expression ExpressionParser::index() {
  const TextPosition position = peek().position;
  const auto bound = [&] {
    return at(":") || at(",") || at("]") ? Expression{.position = position} : expression();
  };
  Expression start = at(":") ? bound() : expression();
  if (!accept(":")) return start;
  Expression stop = bound();
  Expression step = accept(":") ? bound() : Expression{.position = position};
  return make(Kind::Slice, position, {}, std::move(start), std::move(stop), std::move(step));
}

Expression ExpressionParser::atom() {
  const Token& token = peek();
  const TextPosition position = token.position;
  if (token.kind == Token::Kind::Text || token.kind == Token::Kind::FormatText) return texts();
  if (accept(Token::Kind::Integer)) return {.position = position, .literal = token.integer};
  if (accept(Token::Kind::Float)) return {.position = position, .literal = token.number};
  if (accept("None")) return {.position = position};
  if (accept("True") || accept("False")) return {.position = position, .literal = token.text == "True"};
  if (accept("...")) return {.kind = Kind::Ellipsis, .position = position};
  if (accept("(")) return sequence(Kind::Tuple, ")", position);
  if (accept("[")) return sequence(Kind::List, "]", position);
  if (accept("{")) return dict(position);
  if (token.kind != Token::Kind::Name || is_keyword(token.text)) unexpected("a value");
  return make(Kind::Name, position, take().text);
}

Expression ExpressionParser::item() {
  const TextPosition position = peek().position;
  return accept("*") ? make(Kind::Starred, position, {}, expression()) : expression();
}

Expression ExpressionParser::sequence(Kind kind, std::string_view closing, TextPosition position) {
  Expression result = make(kind, position, {});
  while (!at(closing)) {
    Expression next = item();
    if (result.parts.empty() && next.kind != Kind::Starred && (at("for") || at(")"))) {
      result = at("for") ? comprehension(std::move(next), "list") : std::move(next);
      break;
    }
    add_part(result, std::move(next));
    if (!accept(",")) break;
  }
  expect(closing);
  return result;
}

Expression ExpressionParser::dict(TextPosition position) {
  Expression result = make(Kind::Dict, position, {});
  while (!at("}")) {
    Expression key{.position = peek().position};
    const bool spreads = accept("**");
    if (spreads) {
      key.kind = Kind::Starred;
    } else {
      key = expression();
      expect(":");
    }
    Expression value = expression();
    if (result.parts.empty() && !spreads && at("for")) {
      result = comprehension(make(Kind::Tuple, position, {}, std::move(key), std::move(value)), "dict");
      break;
    }
    add_part(result, std::move(key));
    add_part(result, std::move(value));
    if (!accept(",")) break;
  }
  expect("}");
  return result;
}

Expression ExpressionParser::comprehension(Expression item, std::string kind) {
  const Nested nested(*this);
  Expression result = make(Kind::Comprehension, take().position, std::move(kind), std::move(item));
  add_part(result, loop_target());
  add_part(result, logical(true));
  while (accept("if")) add_part(result, logical(true));
  return result;
}

// Joins adjacent strings, as Python does.
Expression ExpressionParser::texts() {
  Expression format = make(Kind::Format, peek().position, {});
  std::string plain;
  bool formats = false;
  while (peek().kind == Token::Kind::Text || peek().kind == Token::Kind::FormatText) {
    const Token& token = take();
    const bool has_fields = token.kind == Token::Kind::FormatText;
    formats = formats || has_fields;
    plain += token.text;
    for (FormatPart& part : has_fields ? split_format(token) : std::vector<FormatPart>{{token.text}}) {
      add_part(format, {.position = token.position, .literal = std::move(part.literal)});
      format.labels.emplace_back();
      if (part.field.empty()) continue;
      ExpressionParser parser(std::move(part.field), depth_);
      add_part(format, parser.expression_list());
      if (parser.peek().kind != Token::Kind::Newline) parser.unexpected("\"}\"");
      format.labels.push_back(std::move(part.format));
    }
  }
  if (formats) return format;
  return {.position = format.position, .literal = plain};
}

}  // namespace headrace::fn
