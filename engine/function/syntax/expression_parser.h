#pragma once

#include "function/syntax/ast.h"
#include "function/syntax/lexer.h"

namespace headrace::fn {

// Recursive descent over Python's expression grammar. The statement parser builds on it.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::vector<Token> tokens, int depth = 0)
      : tokens_(std::move(tokens)), depth_(depth) {}

  // One expression, or a tuple without brackets.
  Expression expression_list();
  Expression expression();

 protected:
  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --parser_.depth_; }

   private:
    ExpressionParser& parser_;
  };

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Token& take();
  // These match an operator or a keyword.
  bool at(std::string_view text, size_t ahead = 0) const { return peek(ahead).is(text); }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  bool accept(Token::Kind kind);
  std::string name();
  [[noreturn]] void unexpected(std::string_view wanted) const;

  void parameters(Definition& definition, std::string_view closing);
  // What stands between `for` and `in`.
  Expression loop_target();
  static void require_assignable(const Expression& target);

 private:
  Expression lambda();
  Expression logical(bool is_or);
  Expression negation();
  Expression comparison();
  Expression binary(int least_precedence);
  Expression unary();
  Expression postfix();
  Expression call(Expression function);
  Expression index();
  Expression atom();
  Expression item();
  Expression sequence(Expression::Kind kind, std::string_view closing, TextPosition position);
  Expression dict(TextPosition position);
  Expression comprehension(Expression item, std::string kind);
  Expression texts();

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_;
};

}  // namespace headrace::fn
