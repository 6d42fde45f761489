#include "function/syntax/lost_change.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

namespace headrace::fn {
namespace {

using Block = std::vector<Statement>;
using Names = uint64_t;  // a bit for each name that is followed
constexpr size_t kMostNames = 64;

bool is(const Expression& expression, Expression::Kind kind) { return expression.kind == kind; }

const Expression& root_of(const Expression& target) {
  const Expression* root = &target;
  while (is(*root, Expression::Kind::Subscript)) root = root->parts.data();
  return *root;
}

void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    for_each_statement(statement.body, visit);
    for_each_statement(statement.otherwise, visit);
  }
}

void add_bound_names(const Expression& target, std::set<std::string_view>& names) {
  if (is(target, Expression::Kind::Name)) names.insert(target.text);
  if (!is(target, Expression::Kind::Tuple) && !is(target, Expression::Kind::List)) return;
  for (const Expression& part : target.parts) add_bound_names(part, names);
}

// A backward liveness analysis, which takes a name for live wherever it is in doubt.
class Search {
 public:
  explicit Search(const Definition& definition) {
    bool returns = false;
    for_each_statement(definition.body, [&](const Statement& statement) {
      returns = returns || statement.kind == Statement::Kind::Return;
      note_copies(statement);
    });
    for (const Parameter& parameter : definition.parameters) parameters_.insert(parameter.name);
    (returns ? copies_ : changed_whole_).insert(parameters_.begin(), parameters_.end());
    for_each_statement(definition.body, [&](const Statement& statement) {
      if (const Expression* target = changed_by(statement); target != nullptr && bits_.size() < kMostNames)
        bits_.emplace(root_of(*target).text, Names{1} << bits_.size());
    });
    if (bits_.empty()) return;
    for_each_statement(definition.body, [&](const Statement& statement) {
      for (const Expression& part : statement.parts) read_by(part);
    });
    live_before(definition.body, 0, 0, true);
  }

  std::optional<LostChange> found;

 private:
  void note_copies(const Statement& statement) {
    if (statement.kind != Statement::Kind::For && statement.kind != Statement::Kind::Assign) return;
    const Expression& source = statement.parts.back();
    if (statement.kind == Statement::Kind::Assign && is(root_of(source), Expression::Kind::Name))
      add_bound_names(statement.parts[0], copies_);
    if (statement.kind == Statement::Kind::For &&
        !(is(source, Expression::Kind::Call) && source.parts[0].text == "range"))
      add_bound_names(statement.parts[0], changed_whole_);
  }

  // What the statement would change in place in Python, if that is a copy here.
  const Expression* changed_by(const Statement& statement) const {
    if (statement.parts.empty()) return nullptr;
    const Expression* target = statement.parts.data();
    if (statement.kind == Statement::Kind::Evaluate) {
      if (!is(*target, Expression::Kind::Call)) return nullptr;
      const Expression& method = target->parts[0];
      if (!is(method, Expression::Kind::Attribute) || method.parts.empty() ||
          (method.text != "append" && method.text != "extend" && method.text != "sort"))
        return nullptr;
      target = method.parts.data();
    } else if (statement.kind == Statement::Kind::Update && is(*target, Expression::Kind::Name)) {
      return changed_whole_.contains(target->text) ? target : nullptr;
    } else if ((statement.kind != Statement::Kind::Assign && statement.kind != Statement::Kind::Update) ||
               !is(*target, Expression::Kind::Subscript)) {
      return nullptr;
    }
    const Expression& root = root_of(*target);
    const bool is_copy = copies_.contains(root.text) || changed_whole_.contains(root.text);
    return is(root, Expression::Kind::Name) && is_copy ? target : nullptr;
  }

  Names bit_of(std::string_view name) const {
    const auto known = bits_.find(name);
    return known == bits_.end() ? 0 : known->second;
  }

  Names bound_by(const Expression& target) const {
    std::set<std::string_view> names;
    add_bound_names(target, names);
    Names bound = 0;
    for (const std::string_view name : names) bound |= bit_of(name);
    return bound;
  }

  Names read_by(const Expression& expression, const Expression* except = nullptr) {
    Names read =
        is(expression, Expression::Kind::Name) && &expression != except ? bit_of(expression.text) : 0;
    for (const Expression& part : expression.parts) read |= read_by(part, except);
    if (!expression.definition) return read;
    // An inner function may be called at any time.
    for (const Parameter& parameter : expression.definition->parameters)
      captured_ |= parameter.fallback ? read_by(*parameter.fallback) : 0;
    for_each_statement(expression.definition->body, [&](const Statement& statement) {
      for (const Expression& part : statement.parts) captured_ |= read_by(part);
    });
    return read;
  }

  // `on_leaving` is what is live after a break or a continue.
  Names live_before(const Block& block, Names live, Names on_leaving, bool reports) {
    for (const Statement& statement : block | std::views::reverse) {
      if (statement.kind == Statement::Kind::If) {
        live = live_before(statement.body, live, on_leaving, reports) |
               live_before(statement.otherwise, live, on_leaving, reports) | read_by(statement.parts[0]);
      } else if (statement.kind == Statement::Kind::For || statement.kind == Statement::Kind::While) {
        live = live_before_loop(statement, live, reports);
      } else if (statement.kind == Statement::Kind::Break || statement.kind == Statement::Kind::Continue) {
        live = on_leaving;
      } else {
        live = live_before_simple(statement, live, reports);
      }
    }
    return live;
  }

  Names live_before_loop(const Statement& loop, Names live, bool reports) {
    live |= live_before(loop.body, 0, 0, false) &
            ~(loop.kind == Statement::Kind::For ? bound_by(loop.parts[0]) : 0);
    if (loop.kind == Statement::Kind::While) live |= read_by(loop.parts[0]);
    if (reports) live_before(loop.body, live, live, true);
    return live | read_by(loop.parts.back());
  }

  Names live_before_simple(const Statement& statement, Names live, bool reports) {
    const Expression* changed = changed_by(statement);
    const Expression* root = changed != nullptr ? &root_of(*changed) : nullptr;
    if (root != nullptr && reports && (bit_of(root->text) & ~(live | captured_)) != 0) {
      const bool is_parameter = parameters_.contains(root->text);
      if (!found || found->is_parameter || !is_parameter)
        found = {root->text, statement.position, is_parameter};
    }
    Names bound = 0;
    Names read = 0;
    for (const Expression& part : statement.parts) {
      const bool is_target = statement.kind == Statement::Kind::Assign && &part != &statement.parts.back();
      const Names its = is_target ? bound_by(part) : 0;
      bound |= its;
      read |= read_by(part, root) & ~its;
    }
    return (live & ~bound) | read;
  }

  std::set<std::string_view> parameters_;
  std::set<std::string_view> copies_;         // for which changing a part counts
  std::set<std::string_view> changed_whole_;  // for which `x += 1` does too
  std::map<std::string_view, Names> bits_;
  Names captured_ = 0;
};

}  // namespace

std::optional<LostChange> find_lost_change(const Definition& definition) { return Search(definition).found; }

}  // namespace headrace::fn
