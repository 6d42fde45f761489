#include <array>
#include <bit>

#include "function/trace/indexing.h"
#include "function/trace/join.h"
#include "function/trace/operators.h"
#include "function/trace/tracer.h"

namespace headrace::fn {
namespace {

// Loops with a literal count are written out up to this many passes in all, so that their index is a literal.
// Each pass then has random streams of its own, so changing this would change the draws for a seed.
constexpr int64_t kMaxUnrolledPasses = 128;
// Types only widen, but one variable may widen the next, a pass at a time.
constexpr int kMaxLoopAttempts = 64;

// Builds an If node: first both sides are traced, then what they pass out is named.
class IfBuilder {
 public:
  IfBuilder(Builder& builder, const Value& test)
      : builder_(builder),
        position_(builder.position),
        first_inner_(builder.next_value()),
        node_{.kind = NodeKind::If, .inputs = {test.get<Symbol>()->id}} {}

  void trace_side(const std::function<void()>& side) {
    builder_.open_region();
    side();
    node_.regions.push_back(builder_.close_region());
    builder_.position = position_;
    first_output_ = builder_.next_value();
  }

  // The value after the branch. A side is null if the value is never read on that path.
  Value meet(const Value* then, const Value* otherwise) {
    const bool both = then != nullptr && otherwise != nullptr;
    if (both && then->is(*otherwise)) return *then;
    Value pattern = both ? join(builder_, *then, *otherwise)
                         : renew(builder_, then != nullptr ? *then : *otherwise, first_inner_);
    append_symbols(pattern, first_output_, node_.outputs);
    for (size_t side = 0; side < 2; ++side) {
      std::vector<ValueId> results = std::move(node_.regions[side].results);
      builder_.open_region(std::move(node_.regions[side]));
      append_matching(builder_, pattern, side == 0 ? then : otherwise, first_output_, results);
      node_.regions[side] = builder_.close_region();
      node_.regions[side].results = std::move(results);
    }
    return pattern;
  }

  Value meet_or_fail(std::string_view what, const Value* then, const Value* otherwise) {
    try {
      return meet(then, otherwise);
    } catch (const Error& error) {
      fail("{}: {}", what, error.what());
    }
  }

  void finish() { builder_.add_node(std::move(node_)); }

 private:
  Builder& builder_;
  TextPosition position_;
  ValueId first_inner_;
  ValueId first_output_ = 0;
  Node node_;
};

const Value* find(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? nullptr : &found->second;
}

bool is_undefined(const Value* value) { return value != nullptr && value->get<Undefined>() != nullptr; }

}  // namespace

void Tracer::Flow::restrict_to(int64_t exits) {
  possible = exits;
  if (std::has_single_bit(static_cast<uint64_t>(exits))) exit = exits;
  if ((exits & kReturn) == 0) returned.reset();
}

Value Tracer::undefined(std::string_view name, std::string_view reason) const {
  builder_.spend(0);  // rethrows if the real cause was that tracing ran out of steps
  return Undefined{std::make_shared<const Problem>(
      Problem{.message = fmt::format("{} has no single value because of line {} of the function: {}", name,
                                     builder_.position.line, reason)})};
}

Value Tracer::choose(const Value& test, const Evaluation& then, const Evaluation& otherwise) {
  if (const bool* known = test.get<bool>()) return *known ? then() : otherwise();
  IfBuilder node(builder_, test);
  Value first;
  Value second;
  node.trace_side([&] { first = then(); });
  node.trace_side([&] { second = otherwise(); });
  Value result = node.meet_or_fail("this has no single type", &first, &second);
  node.finish();
  return result;
}

void Tracer::branch(const Value& test, const Action& then, const Action& otherwise) {
  if (const bool* known = test.get<bool>()) return *known ? then() : otherwise();
  const State before{scope_->variables, flow_};
  builder_.spend(std::ssize(before.variables));
  IfBuilder node(builder_, test);
  std::array<State, 2> sides;
  for (size_t side = 0; side < 2; ++side) {
    node.trace_side(side == 0 ? then : otherwise);
    sides[side] = {std::exchange(scope_->variables, before.variables), std::exchange(flow_, before.flow)};
  }

  const auto returned = [&](size_t side) {
    const std::optional<Value>& value = sides[side].flow.returned;
    return value ? &*value : nullptr;
  };
  flow_ = {.possible = sides[0].flow.possible | sides[1].flow.possible,
           .exit = node.meet(&sides[0].flow.exit, &sides[1].flow.exit)};
  if (returned(0) != nullptr || returned(1) != nullptr) {
    flow_.returned = node.meet_or_fail("the function's result has no single type", returned(0), returned(1));
  }

  // The variables of a side that has returned no longer matter.
  const bool live[] = {sides[0].flow.possible != kReturn, sides[1].flow.possible != kReturn};
  Variables met;
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& variable : sides[side].variables) {
      const std::string& name = variable.first;
      if (!live[side] || met.contains(name)) continue;
      const Value* first = live[0] ? find(sides[0].variables, name) : nullptr;
      const Value* second = live[1] ? find(sides[1].variables, name) : nullptr;
      const Value* earlier = find(before.variables, name);
      if (is_undefined(first) || is_undefined(second)) {
        met[name] = is_undefined(first) ? *first : *second;
      } else if (live[0] && live[1] && (first == nullptr || second == nullptr)) {
        met[name] = undefined(name, "only some paths give it one. Assign it before the branch.");
      } else if (!live[1 - side] && earlier != nullptr && earlier->is(variable.second)) {
        met[name] = *earlier;
      } else {
        try {
          met[name] = node.meet(first, second);
        } catch (const Error& error) {
          met[name] = undefined(name, error.what());
        }
      }
    }
  }
  if (live[0] || live[1]) scope_->variables = std::move(met);
  node.finish();
}

void Tracer::while_running(const Action& action) {
  if (flow_.possible == kRunning) return action();
  if ((flow_.possible & kRunning) == 0) return;
  const auto go_on = [&] {
    flow_.restrict_to(kRunning);
    action();
  };
  branch(compare(builder_, "==", flow_.exit, int64_t{kRunning}), go_on,
         [&] { flow_.restrict_to(flow_.possible & ~kRunning); });
}

void Tracer::resume_after(Exit exit) {
  if ((flow_.possible & exit) == 0) return;
  const int64_t possible = (flow_.possible & ~exit) | kRunning;
  if (possible != kRunning) {
    const Value resumes = compare(builder_, "==", flow_.exit, int64_t{exit});
    flow_.exit = Symbol{to_tensor(builder_, where(builder_, resumes, int64_t{kRunning}, flow_.exit)), true};
  }
  flow_.restrict_to(possible);
}

void Tracer::run_for(const Statement& statement) {
  const Value source = call_named("_iterable", {evaluate(statement.parts[1])});
  const Value count = length_of(builder_, source);
  const auto run_pass = [&](const Value& index) {
    move_to(statement.parts[1].position);
    assign(statement.parts[0], item_at(builder_, source, index));
    end_assignment(statement, statement.parts[0]);
    run(statement.body);
  };
  move_to(statement.position);

  const std::optional<int64_t> passes = count.integer();
  if (passes && (needs_literal_index(source) || *passes <= kMaxUnrolledPasses / unrolled_passes_)) {
    const int64_t outer_passes = unrolled_passes_;
    unrolled_passes_ = std::clamp<int64_t>(outer_passes * *passes, 1, kMaxUnrolledPasses);
    for (int64_t pass = 0; pass < *passes && (flow_.possible & kRunning) != 0; ++pass) {
      while_running([&] { run_pass(pass); });
      move_to(statement.position);
      resume_after(kContinue);
    }
    unrolled_passes_ = outer_passes;
    return resume_after(kBreak);
  }
  if (needs_literal_index(source))
    fail("cannot loop over this list together with something of unknown length. Make a tensor of it.");

  // The index is a variable like any other, under a name that no user can write.
  const std::string counter = fmt::format("#{}", ++loops_);
  scope_->variables[counter] = Symbol{to_tensor(builder_, int64_t{0}), true};
  bool first_test = true;
  const auto test = [&] {
    return compare(builder_, "<",
                   std::exchange(first_test, false) ? Value(int64_t{0}) : scope_->variables[counter], count);
  };
  loop(test, [&] {
    const Value index = scope_->variables[counter];
    scope_->variables[counter] = binary(builder_, "+", index, int64_t{1});
    run_pass(index);
  });
  scope_->variables.erase(counter);
  --loops_;
}

// The body is traced with the variables as they stand, then again with any that it changed made more general,
// until a pass ends with the types that it began with.
void Tracer::loop(const Evaluation& test, const Action& body) {
  const TextPosition position = builder_.position;
  const Value first_test = test();
  if (first_test.is(false)) return;
  const Variables entry = scope_->variables;
  const Builder::Notes notes = builder_.notes;
  const ValueId first = builder_.next_value();
  Variables head = entry;
  for (int attempt = 0; attempt < kMaxLoopAttempts; ++attempt) {
    builder_.spend(std::ssize(head));
    builder_.notes = notes;
    scope_->variables = head;
    flow_ = {};
    builder_.open_region();
    body();
    builder_.position = position;
    resume_after(kContinue);
    const Value running = flow_.possible == kRunning || (flow_.possible & kRunning) == 0
                              ? Value(flow_.possible == kRunning)
                              : compare(builder_, "==", flow_.exit, int64_t{kRunning});
    bool endless = true;
    const auto next = [&] {
      Value value = test();
      endless = value.is(true);
      return value;
    };
    const Value next_test = choose(running, next, [] { return Value(false); });
    builder_.position = position;
    if (flow_.possible == kReturn) scope_->variables = head;
    if (!widen(head, first)) {
      // `while True` that only a return leaves has nothing after it.
      const bool only_returns =
          endless && first_test.is(true) && (flow_.possible & (kBreak | kReturn)) == kReturn;
      finish_loop(first_test, next_test, entry, head, first);
      if (only_returns) flow_.restrict_to(kReturn);
      return;
    }
    builder_.close_region();
  }
  fail(
      "the types of this loop's variables never settle. Give each the type that it ends with before the "
      "loop.");
}

bool Tracer::widen(Variables& head, ValueId first) {
  bool changed = false;
  for (auto& [name, pattern] : head) {
    const Value& value = scope_->variables.at(name);
    if (is_undefined(&pattern) || pattern.is(value)) continue;
    try {
      const Value wider = is_undefined(&value) ? value : join(builder_, pattern, value);
      if (same_pattern(builder_, wider, pattern, first)) continue;
      pattern = wider;
    } catch (const Error& error) {
      pattern = undefined(name, error.what());
    }
    changed = true;
  }
  return changed;
}

// The body's region is still open, and the variables are as its end leaves them.
void Tracer::finish_loop(const Value& first_test, const Value& next_test, const Variables& entry,
                         const Variables& head, ValueId first) {
  struct Carried {
    Value pattern;
    const Value* initial;  // none if the first pass does not read it
  };
  std::vector<Carried> carried;
  std::vector<ValueId> results{to_tensor(builder_, next_test)};
  Node node{.kind = NodeKind::Loop};
  const auto carry = [&](const Value& pattern, const Value* initial, const Value& last) {
    Value after = renew(builder_, pattern, first);
    append_matching(builder_, pattern, &last, first, results);
    append_symbols(after, first, node.outputs);
    carried.push_back({pattern, initial});
    return after;
  };

  for (auto& [name, value] : scope_->variables) {
    const Value* pattern = find(head, name);
    if (pattern != nullptr && !is_undefined(pattern)) {
      value = pattern->is(entry.at(name)) ? *pattern : carry(*pattern, &entry.at(name), value);
    } else if (!first_test.is(true)) {
      value = pattern != nullptr
                  ? *pattern
                  : undefined(name, "the loop may run no pass at all. Assign it before the loop.");
    } else if (!is_undefined(&value)) {
      try {
        value = carry(renew(builder_, value, first), nullptr, value);
      } catch (const Error& error) {
        value = undefined(name, error.what());
      }
    }
  }
  const Value running = int64_t{kRunning};
  Flow after;
  if ((flow_.possible & kReturn) != 0) {
    resume_after(kBreak);
    after = {kReturn | kRunning, carry(Symbol{builder_.add_value({}), true}, &running, flow_.exit)};
    if (const std::optional<Value>& returned = flow_.returned)
      after.returned = carry(renew(builder_, *returned, first), nullptr, *returned);
  }
  flow_ = after;

  Region body = builder_.close_region();
  body.results = std::move(results);
  node.inputs = {to_tensor(builder_, first_test)};
  for (const Carried& each : carried) {
    append_symbols(each.pattern, first, body.parameters);
    append_matching(builder_, each.pattern, each.initial, first, node.inputs);
  }
  node.regions.push_back(std::move(body));
  builder_.add_node(std::move(node));
}

}  // namespace headrace::fn
