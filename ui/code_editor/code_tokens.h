#pragma once

#include <QString>
#include <vector>

#include "function/syntax/lexer.h"

namespace headrace::ui {

// The engine's tokens for a function that is being typed, with places in the UTF-16 units that Qt counts, and
// with the bracket and the clause that each lies in.
class CodeTokens {
 public:
  using Kind = fn::Token::Kind;

  // The clauses in which a name is introduced, not read.
  enum class Clause : uint8_t { None, DefParameters, LambdaParameters, LoopTarget };

  struct Token {
    Kind kind = Kind::End;
    int begin = 0;
    int end = 0;
    QString word;           // empty unless it is a name, a keyword or an operator
    QString missing_quote;  // of a string that is left open
    bool is_keyword = false;
    int partner = -1;  // the index of a bracket's matching one
    // What is open just after the token: the index of the innermost bracket, and the clause within that.
    int bracket = -1;
    Clause clause = Clause::None;

    bool is_name() const { return kind == Kind::Name && !is_keyword; }
    bool is_string() const { return kind == Kind::Text || kind == Kind::FormatText; }
    bool is_number() const { return kind == Kind::Integer || kind == Kind::Float; }
  };

  explicit CodeTokens(QString text = {});

  const QString& text() const { return text_; }
  // Comments are kept apart, so that the tokens on either side of one are neighbours.
  const std::vector<Token>& comments() const { return comments_; }
  int size() const { return static_cast<int>(tokens_.size()); }
  // An index that is out of range gives a token of kind End.
  const Token& operator[](int index) const;

  // The index of the last token that begins before that place, or -1.
  int index_before(int place) const;
  // The token that holds the character at that place; one of kind End if none does.
  const Token& at(int place) const;

 private:
  void find_brackets_and_clauses();

  QString text_;
  std::vector<Token> tokens_;
  std::vector<Token> comments_;
};

}  // namespace headrace::ui
