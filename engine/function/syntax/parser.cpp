#include "function/syntax/parser.h"

#include <fmt/ranges.h>
#include <algorithm>
#include "core/text.h"
#include "function/syntax/expression_parser.h"
#include "function/syntax/lost_change.h"

namespace headrace::fn {
namespace {

constexpr std::string_view kImportable[] = {"numpy", "math", "random", "re", "json", "os"};

class StatementParser : private ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  std::vector<Statement> module() {
    std::vector<Statement> statements;
    while (peek().kind != Token::Kind::End) statement(statements);
    return statements;
  }

 private:
  void statement(std::vector<Statement>& into) {
    if (at("def")) return into.push_back(definition());
    if (at("if")) return into.push_back(branch());
    if (at("while") || at("for")) return into.push_back(loop());
    simple_statements(into);
  }

  std::vector<Statement> block() {
    const Nested nested(*this);
    expect(":");
    std::vector<Statement> statements;
    if (!accept(Token::Kind::Newline)) {
      simple_statements(statements);
      return statements;
    }
    if (!accept(Token::Kind::Indent)) unexpected("an indented line");
    while (!accept(Token::Kind::Dedent)) statement(statements);
    return statements;
  }

  Statement definition() {
    const TextPosition position = take().position;
    auto function = std::make_shared<Definition>(Definition{.name = name(), .position = position});
    expect("(");
    parameters(*function, ")");
    if (accept("->")) expression();
    const bool was_in_loop = std::exchange(in_loop_, false);
    function->body = block();
    function->lost_change = find_lost_change(*function);
    in_loop_ = was_in_loop;
    Statement result{.kind = Statement::Kind::Define, .position = position, .text = function->name};
    result.parts.push_back({.kind = Expression::Kind::Lambda, .position = position, .definition = function});
    return result;
  }

  Statement branch() {
    const Nested nested(*this);
    Statement result{.kind = Statement::Kind::If, .position = take().position};
    result.parts.push_back(expression());
    result.body = block();
    if (at("elif")) {
      result.otherwise.push_back(branch());
    } else if (accept("else")) {
      result.otherwise = block();
    }
    return result;
  }

  Statement loop() {
    Statement result{.kind = at("for") ? Statement::Kind::For : Statement::Kind::While,
                     .position = take().position};
    if (result.kind == Statement::Kind::For) result.parts.push_back(loop_target());
    result.parts.push_back(expression_list());
    const bool was_in_loop = std::exchange(in_loop_, true);
    result.body = block();
    in_loop_ = was_in_loop;
    if (at("else"))
      throw Error("a loop cannot have an else. Set a flag before the break instead.", peek().position);
    return result;
  }

  void simple_statements(std::vector<Statement>& into) {
    do {
      into.push_back(simple_statement());
    } while (accept(";") && !at_line_end());
    if (!accept(Token::Kind::Newline)) unexpected("the end of the line");
  }

  bool at_line_end() const { return peek().kind == Token::Kind::Newline || at(";"); }

  Statement simple_statement() {
    Statement result{.position = peek().position};
    refuse_unsupported();
    if (at("import") || at("from")) {
      result.kind = Statement::Kind::Assign;
      result.parts = imported();
    } else if (at("break") || at("continue")) {
      if (!in_loop_) throw Error(fmt::format("{} is outside any loop.", peek().text), result.position);
      result.kind = take().text == "break" ? Statement::Kind::Break : Statement::Kind::Continue;
    } else if (accept("return")) {
      result.kind = Statement::Kind::Return;
      result.parts.push_back(at_line_end() ? Expression{.position = result.position} : expression_list());
    } else if (accept("assert")) {
      result.kind = Statement::Kind::Assert;
      result.parts.push_back(expression());
      result.parts.push_back(accept(",") ? expression() : Expression{.position = result.position});
    } else if (!accept("pass")) {
      assignment_or_expression(result);
    }
    return result;
  }

  std::string dotted_name() {
    std::string whole = name();
    while (accept(".")) whole += '.' + name();
    return whole;
  }

  // An import is an assignment: this gives a tuple of names, and one of what they stand for.
  std::vector<Expression> imported() {
    using Part = Expression::Kind;
    const TextPosition position = peek().position;
    std::vector<Expression> sides(2, {.kind = Part::Tuple, .position = position});
    const std::string from = accept("from") ? dotted_name() + '.' : "";
    expect("import");
    do {
      const std::string written = dotted_name();
      const bool is_renamed = accept("as");
      const std::string bound = is_renamed ? name() : written.substr(0, written.find('.'));
      std::string path = from + (is_renamed ? written : bound);
      const std::string root = path.substr(0, path.find('.'));
      if (std::ranges::count(kImportable, root) == 0) {
        throw Error(fmt::format("a function can import only {}, as no Python runs. For {}, use python_map.",
                                fmt::join(kImportable, ", "), root),
                    position);
      }
      if (root == "numpy") path.replace(0, root.size(), "np");
      sides[0].parts.push_back({.kind = Part::Name, .position = position, .text = bound});
      sides[1].parts.push_back({.kind = Part::Attribute, .position = position, .text = path});
    } while (accept(","));
    return sides;
  }

  void refuse_unsupported() const {
    const TextPosition position = peek().position;
    if (at("raise")) throw Error("a function cannot raise. Use assert False, \"the message\".", position);
    if (at("@")) throw Error("a function takes no decorator: every function is compiled.", position);
    for (const char* word : {"class", "try", "with", "global", "nonlocal", "del", "yield", "async"}) {
      if (at(word)) throw Error(fmt::format("{} is not part of the function language.", word), position);
    }
  }

  void assignment_or_expression(Statement& result) {
    result.kind = Statement::Kind::Evaluate;
    result.parts.push_back(expression_list());
    if (peek().kind == Token::Kind::Operator && peek().text.size() > 1 && peek().text.back() == '=') {
      require_assignable(result.parts[0]);
      result.kind = Statement::Kind::Update;
      result.text = take().text;
      result.text.pop_back();
      result.parts.push_back(expression_list());
      return;
    }
    while (accept("=")) {
      require_assignable(result.parts.back());
      result.kind = Statement::Kind::Assign;
      result.parts.push_back(expression_list());
    }
  }

  bool in_loop_ = false;
};

}  // namespace

std::vector<Statement> parse_module(std::string_view source) {
  if (source.size() > kMaxSourceBytes) {
    throw Error(fmt::format("the function is longer than {}. Put large tables in variables.",
                            format_bytes(kMaxSourceBytes)),
                {1, 1});
  }
  std::vector<Statement> statements = StatementParser(tokenize(source)).module();
  const char* const wanted = "a function is a lambda, such as lambda x: x + 1, or ends with a def.";
  if (statements.empty()) throw Error(wanted, {1, 1});
  Statement& last = statements.back();
  if (last.kind == Statement::Kind::Evaluate && last.parts[0].kind == Expression::Kind::Lambda) {
    last.kind = Statement::Kind::Define;
    last.text = "lambda";
  }
  if (last.kind != Statement::Kind::Define) throw Error(wanted, last.position);
  for (const Statement& statement : statements) {
    const bool docstring =
        statement.kind == Statement::Kind::Evaluate && statement.parts[0].kind == Expression::Kind::Literal;
    if (statement.kind != Statement::Kind::Define && statement.kind != Statement::Kind::Assign &&
        !docstring) {
      throw Error("only a def or an assignment can stand outside a function.", statement.position);
    }
  }
  return statements;
}

}  // namespace headrace::fn
