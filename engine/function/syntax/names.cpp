#include "function/syntax/names.h"

#include <map>

#include "function/syntax/lexer.h"
#include "function/syntax/parser.h"

namespace headrace::fn {
namespace {

class ScopeWalker {
 public:
  explicit ScopeWalker(const Expression* skipped) : skipped_(skipped) {}

  // The names that have been assigned, each with whether that happens on every path.
  using Bound = std::map<std::string, bool>;

  void scope(std::span<const Statement> statements, Bound bound) {
    const size_t first = depths_.size();
    ++depth_;
    block(statements, bound);
    // A closure reads its variables when it is called, which may be after later assignments.
    mark_rebound(first, bound, depth_ + 1);
    --depth_;
  }

  NameUsage usage;

 private:
  void block(std::span<const Statement> statements, Bound& bound) {
    for (const Statement& statement : statements) {
      using Kind = Statement::Kind;
      const size_t first = depths_.size();
      const bool assigns = statement.kind == Kind::Assign || statement.kind == Kind::For;
      const std::span<const Expression> parts = statement.parts;
      for (const Expression& part : assigns ? parts.last(1) : parts) read(part, bound);
      if (statement.kind == Kind::Assign) {
        for (const Expression& target : parts.first(parts.size() - 1)) bind(target, bound);
      } else if (statement.kind == Kind::Define) {
        bound[statement.text] = true;
      } else if (!statement.body.empty()) {
        // A loop is like an `if` with no `else`, since it may run no rounds.
        const size_t repeated = statement.kind == Kind::For ? depths_.size() : first;
        Bound otherwise = bound;
        if (statement.kind == Kind::For) bind(parts[0], bound);
        block(statement.body, bound);
        block(statement.otherwise, otherwise);
        // Its later rounds see what its earlier ones assigned.
        if (statement.kind != Kind::If) mark_rebound(repeated, bound, depth_);
        for (auto& [name, always] : bound) always = always && otherwise[name];
        for (const auto& other : otherwise) bound.emplace(other.first, false);
      }
    }
  }

  void mark_rebound(size_t first, const Bound& bound, int least_depth) {
    for (size_t index = first; index < depths_.size(); ++index) {
      FreeName& use = usage.free[index];
      if (depths_[index] >= least_depth && bound.contains(use.name)) use.may_be_local = true;
    }
  }

  void bind(const Expression& target, Bound& bound) {
    if (target.kind == Expression::Kind::Subscript) return read(target, bound);
    if (target.kind == Expression::Kind::Name) bound[target.text] = true;
    for (const Expression& part : target.parts) bind(part, bound);
  }

  void read(const Expression& expression, const Bound& bound, bool called = false) {
    if (&expression == skipped_) return;
    const std::vector<Expression>& parts = expression.parts;
    if (expression.kind == Expression::Kind::Name) {
      const auto local = bound.find(expression.text);
      if (local != bound.end() && local->second) return;
      usage.free.push_back({expression.text, expression.position, called, local != bound.end()});
      depths_.push_back(depth_);
    } else if (expression.definition) {
      Bound inner = bound;
      inner[expression.definition->rest] = true;
      for (const Parameter& parameter : expression.definition->parameters) {
        if (parameter.fallback) read(*parameter.fallback, bound);
        inner[parameter.name] = true;
      }
      scope(expression.definition->body, std::move(inner));
    } else if (expression.kind == Expression::Kind::Comprehension) {
      constexpr size_t kTarget = 1;
      constexpr size_t kSource = 2;
      Bound inner = bound;
      bind(parts[kTarget], inner);
      for (size_t i = 0; i < parts.size(); ++i) {
        if (i != kTarget) read(parts[i], i == kSource ? bound : inner);
      }
    } else {
      const bool is_call = expression.kind == Expression::Kind::Call;
      for (size_t i = 0; i < parts.size(); ++i) read(parts[i], bound, is_call && i == 0);
      if (is_call && is_name(parts[0].text)) usage.calls.push_back(parts[0].text);
    }
  }

  const Expression* skipped_;
  int depth_ = 0;            // of nested definitions
  std::vector<int> depths_;  // of each of usage.free
};

NameUsage usage_in_draft(std::string_view source) {
  std::vector<Token> tokens = tokenize_draft(source);
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::Comment; });
  const auto is = [&](size_t index, std::string_view word) {
    return index < tokens.size() && tokens[index].is(word);
  };
  NameUsage usage;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::Name || is_keyword(tokens[i].text)) continue;
    const bool names_an_argument = (is(i - 1, "(") || is(i - 1, ",")) && is(i + 1, "=");
    if (!is(i - 1, ".") && !names_an_argument)
      usage.free.push_back({tokens[i].text, tokens[i].position, is(i + 1, "(")});
  }
  return usage;
}

}  // namespace

NameUsage name_usage(std::span<const Statement> statements, const Expression* skipped) {
  ScopeWalker walker(skipped);
  walker.scope(statements, {});
  return std::move(walker.usage);
}

NameUsage name_usage(std::string_view source) {
  try {
    return name_usage(parse_module(source));
  } catch (const Error&) {
    return usage_in_draft(source);
  }
}

}  // namespace headrace::fn
