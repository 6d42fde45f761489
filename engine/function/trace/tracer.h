#pragma once

#include <deque>
#include <map>

#include "function/syntax/ast.h"
#include "function/trace/builtin.h"

namespace headrace::fn {

using Variables = std::map<std::string, Value, std::less<>>;

// The user's call of a built-in. All that the standard library does for it takes this name and position.
struct CallSite {
  std::string builtin;
  TextPosition position;
};

struct Scope {
  Variables variables;
  Scope* parent = nullptr;
  std::optional<CallSite> site;  // set in the standard library's scopes
  bool is_shared = false;        // it is within the pipeline's `functions`
};

// Runs a function's syntax tree on stand-ins for its tensors, so that what it does to them becomes a graph.
// Control flow on literals is followed now; control flow on data becomes If and Loop nodes.
//
// Its parts are expressions.cpp, calls.cpp, statements.cpp and control_flow.cpp.
class Tracer {
 public:
  Tracer(Builder& builder, Builtins builtins);

  // Runs the top level, and returns the last function that it defines.
  ClosurePtr define(const std::vector<Statement>& module);

  struct Arguments {
    std::vector<Value> positional;
    std::vector<std::pair<std::string, Value>> named;
  };
  Value call(const Value& function, Arguments arguments);

 private:
  using Statements = std::span<const Statement>;
  using Action = std::function<void()>;
  using Evaluation = std::function<Value()>;

  // How a row may be leaving the block it is in.
  enum Exit : int64_t { kContinue = 1, kBreak = 2, kReturn = 4, kRunning = 8 };

  // Where control stands in the current call. Rows may stand differently after `if c: break`, so the
  // statements that follow are traced under a test of `exit`.
  struct Flow {
    int64_t possible = kRunning;     // a set of Exits
    Value exit = int64_t{kRunning};  // one of those: a literal, or a Symbol when there are several
    std::optional<Value> returned;   // meaningful for the rows whose exit is kReturn

    void restrict_to(int64_t exits);
  };

  struct State {
    Variables variables;
    Flow flow;
  };

  // Counts one level of the tracer's own recursion while it lives.
  class DepthGuard {
   public:
    DepthGuard(Tracer& tracer, TextPosition position);
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { --tracer_.depth_; }

   private:
    Tracer& tracer_;
  };

  // Within the standard library or the pipeline's `functions`, the place stays that of the call.
  void move_to(TextPosition position) {
    if (scope_->site) {
      builder_.position = scope_->site->position;
      return;
    }
    builder_.shared_line = scope_->is_shared ? position.line : 0;
    if (!scope_->is_shared) builder_.position = position;
  }
  Scope* new_scope(Scope* parent) {
    return &scopes_.emplace_back(Scope{{}, parent, parent->site, parent->is_shared});
  }
  // Whether statements are marked in the graph, for `--eager` to show.
  bool marks_lines() const {
    return builder_.options().eager && !builder_.options().marks_steps && !scope_->site && !scope_->is_shared;
  }

  // expressions.cpp
  const Builtin* visible_builtin(std::string_view name) const;
  std::vector<std::string> builtin_names() const;
  Value evaluate(const Expression& expression);
  Value truth_of(const Value& value);
  Value condition(const Expression& expression);
  Value look_up(const Expression& name, bool to_call = false);
  Value comparison(const Expression& chain, size_t link, const Value& left);
  std::vector<Value> evaluate_items(std::span<const Expression> expressions);
  Value comprehension(const Expression& expression);
  Value comprehension_over_data(const Expression& expression, const Value& source);
  Value operate(std::string_view sign, const Value& left, const Value& right);
  Value part_of(const Value& object, const Value& key);
  Value member(const std::string& name) const;
  Value attribute(const Value& object, const std::string& name);
  Value formatted(const Expression& expression);
  Value closure(const Definition& definition);

  // calls.cpp
  Value call(const Expression& expression);
  void mark_step(const Builtin& builtin, const Value& result);
  Value call_method(const Value& object, const std::string& name, Arguments arguments);
  Value call_closure(const Closure& closure, Arguments arguments);
  Value call_builtin(const Builtin& builtin, Arguments arguments);
  Value call_named(std::string_view builtin, std::vector<Value> arguments) {
    return call_builtin(*find_builtin(builtins_, builtin), {.positional = std::move(arguments)});
  }

  // statements.cpp
  void run(Statements statements);
  void run_simple(const Statement& statement, bool ends_block);
  void assign(const Expression& target, const Value& value);
  void update(const Expression& target, const std::function<Value(const Evaluation& old)>& change);
  bool run_list_method(const Expression& expression);
  const Expression* run_in_place(const Expression& expression);
  void run_assert(const Statement& statement, bool ends_block);
  void end_line(const Statement& statement, std::string_view label, const Value& value);
  void end_assignment(const Statement& statement, const Expression& target);

  // control_flow.cpp
  Value choose(const Value& test, const Evaluation& then, const Evaluation& otherwise);
  void branch(const Value& test, const Action& then, const Action& otherwise);
  void while_running(const Action& action);
  void run_for(const Statement& statement);
  void loop(const Evaluation& test, const Action& body);
  bool widen(Variables& head, ValueId first);
  void finish_loop(const Value& first_test, const Value& next_test, const Variables& entry,
                   const Variables& head, ValueId first);
  void resume_after(Exit exit);
  Value undefined(std::string_view name, std::string_view reason) const;

  Builder& builder_;
  Builtins builtins_;
  std::deque<Scope> scopes_;
  Scope* scope_;
  std::vector<Statement> shared_;
  Flow flow_;
  Variables pipeline_variables_;
  std::map<const Builtin*, std::vector<Statement>> builtin_syntax_;
  int depth_ = 0;
  int calls_ = 0;
  int loops_ = 0;
  int64_t unrolled_passes_ = 1;  // of the enclosing loops together
};

}  // namespace headrace::fn
