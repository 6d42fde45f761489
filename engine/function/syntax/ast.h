#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/error.h"

namespace headrace::fn {

struct Definition;

struct Expression {
  enum class Kind : uint8_t {
    Literal,        // `literal`
    Ellipsis,       //
    Name,           // `text`
    Unary,          // `text` is - + ~ or not; parts: operand
    Binary,         // `text` is the operator; parts: left, right
    Logical,        // `text` is and, or; parts: left, right
    Comparison,     // parts: the chain's operands; `labels`: the operators between them
    Conditional,    // parts: condition, then, else
    List,           // parts
    Tuple,          // parts
    Dict,           // parts: key, value, key, value...; a ** spread has an empty Starred as its key
    Starred,        // parts: what * spreads
    Comprehension,  // `text` is list or dict; parts: item (a pair for a dict), target, source, conditions...
    Subscript,      // parts: object, index
    Slice,          // parts: start, stop, step; None where left out
    Attribute,      // `text`; parts: object, or none for the whole name of something imported
    Call,           // parts: function, arguments...; `labels`: each argument's keyword, "**" or nothing
    Lambda,         // `definition`
    Format,         // parts: the pieces of an f-string; `labels`: each one's format
  };

  Kind kind = Kind::Literal;
  TextPosition position;
  std::string text;
  std::variant<std::monostate, bool, int64_t, double, std::string> literal;
  std::vector<Expression> parts;
  std::vector<std::string> labels;
  std::shared_ptr<const Definition> definition;
  int height = 1;  // of the tree below it
};

struct Statement {
  enum class Kind : uint8_t {
    Evaluate,  // parts: expression
    Assign,    // parts: targets..., value
    Update,    // `text` is the operator of an augmented assignment; parts: target, value
    If,        // parts: condition
    While,     // parts: condition
    For,       // parts: target, source
    Return,    // parts: value
    Assert,    // parts: condition, message
    Define,    // parts: the function as a Lambda; `text` is its name
    Break,
    Continue,
    Pass,
  };

  Kind kind = Kind::Pass;
  TextPosition position;
  std::string text;
  std::vector<Expression> parts;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

struct Parameter {
  std::string name;
  TextPosition position;
  std::shared_ptr<const Expression> fallback;  // its default, if any
};

struct LostChange {
  std::string name;
  TextPosition position;
  bool is_parameter = false;
};

// A def or a lambda. A lambda's body is a single return.
struct Definition {
  std::string name;
  TextPosition position;
  std::vector<Parameter> parameters;
  std::string rest;  // the name after **, if any
  std::vector<Statement> body;
  std::optional<LostChange> lost_change;  // an error if the function is called
};

}  // namespace headrace::fn
