#include "core/text.h"
#include "function/ops/effects.h"
#include "function/ops/index.h"
#include "function/trace/formatting.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"
#include "function/trace/tracer.h"

namespace headrace::fn {
namespace {

bool always_leaves(const std::vector<Statement>& block) {
  if (block.empty()) return false;
  const Statement& last = block.back();
  if (last.kind == Statement::Kind::If) return always_leaves(last.body) && always_leaves(last.otherwise);
  return last.kind == Statement::Kind::Return || last.kind == Statement::Kind::Break ||
         last.kind == Statement::Kind::Continue;
}

void collect_names(const Expression& target, std::vector<const Expression*>& names) {
  if (target.kind == Expression::Kind::Name) return names.push_back(&target);
  if (target.kind == Expression::Kind::Subscript) return collect_names(target.parts[0], names);
  for (const Expression& part : target.parts) collect_names(part, names);
}

}  // namespace

void Tracer::run(Statements statements) {
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    const DepthGuard guard(*this, statement.position);
    if (flow_.possible != kRunning) return while_running([&] { run(statements.subspan(i)); });

    if (statement.kind == Statement::Kind::If) {
      const Value test = condition(statement.parts[0]);
      end_line(statement, "condition = ", test);
      move_to(statement.position);
      // When one side leaves, what follows belongs to the other side alone, and needs no test of its own.
      const bool takes_rest = test.get<Symbol>() != nullptr &&
                              (always_leaves(statement.body) || always_leaves(statement.otherwise));
      const auto side = [&](const std::vector<Statement>& block) {
        run(block);
        if (takes_rest) run(statements.subspan(i + 1));
      };
      branch(
          test, [&] { side(statement.body); }, [&] { side(statement.otherwise); });
      if (takes_rest) return;
    } else if (statement.kind == Statement::Kind::While) {
      const auto test = [&] {
        Value value = condition(statement.parts[0]);
        end_line(statement, "condition = ", value);
        return value;
      };
      loop(test, [&] { run(statement.body); });
    } else if (statement.kind == Statement::Kind::For) {
      run_for(statement);
    } else {
      run_simple(statement, i + 1 == statements.size());
    }
  }
}

void Tracer::run_simple(const Statement& statement, bool ends_block) {
  const std::vector<Expression>& parts = statement.parts;
  switch (statement.kind) {
    case Statement::Kind::Evaluate:
      if (run_list_method(parts[0])) return end_assignment(statement, parts[0].parts[0]);
      if (const Expression* changed = run_in_place(parts[0])) return end_assignment(statement, *changed);
      if (parts[0].kind != Expression::Kind::Literal) end_line(statement, "", evaluate(parts[0]));
      return;
    case Statement::Kind::Assign: {
      const Value value = evaluate(parts.back());
      for (size_t i = 0; i + 1 < parts.size(); ++i) assign(parts[i], value);
      return end_assignment(statement, parts[0]);
    }
    case Statement::Kind::Update:
      update(parts[0], [&](const Evaluation& old) {
        const Value left = old();
        const Value right = evaluate(parts[1]);
        move_to(statement.position);
        return operate(statement.text, left, right);
      });
      return end_assignment(statement, parts[0]);
    case Statement::Kind::Define:
      scope_->variables[statement.text] = evaluate(parts[0]);
      return;
    case Statement::Kind::Return: {
      const Value value = evaluate(parts[0]);
      end_line(statement, "return ", value);
      flow_ = {kReturn, int64_t{kReturn}, value};
      return;
    }
    case Statement::Kind::Assert:
      return run_assert(statement, ends_block);
    case Statement::Kind::Break:
      return flow_.restrict_to(kBreak);
    case Statement::Kind::Continue:
      return flow_.restrict_to(kContinue);
    default:
      return;
  }
}

void Tracer::assign(const Expression& target, const Value& value) {
  if (target.kind != Expression::Kind::Tuple && target.kind != Expression::Kind::List) {
    return update(target, [&](const Evaluation& /*old*/) { return value; });
  }
  const DepthGuard guard(*this, target.position);
  const auto wanted = std::ssize(target.parts);
  const auto* symbol = value.get<Symbol>();
  const bool has_rows = symbol != nullptr && builder_.type(symbol->id).shape.rank() > 0;
  const Value source = has_rows ? Symbol{builder_.emit<RequireLength>({symbol->id}, wanted)} : value;
  if ((!has_rows && value.collection() == nullptr) || length_of(builder_, source).integer() != wanted) {
    fail("cannot unpack {} into {}.", builder_.describe(value), count_of(wanted, "name"));
  }
  for (int64_t i = 0; i < wanted; ++i) assign(target.parts[i], item_at(builder_, source, i));
}

// Nothing is changed in place: `a[i][j] = v` gives `a` a new value. Each index is evaluated once.
void Tracer::update(const Expression& target, const std::function<Value(const Evaluation& old)>& change) {
  const DepthGuard guard(*this, target.position);
  if (target.kind == Expression::Kind::Name) {
    Value changed = change([&] {
      Value old = look_up(target);
      if (!scope_->variables.contains(target.text)) {
        fail("{} belongs outside this function, which cannot change it. Return the new value instead.",
             target.text);
      }
      return old;
    });
    scope_->variables[target.text] = std::move(changed);
    return;
  }
  if (target.kind != Expression::Kind::Subscript) fail("only a name or a part of one can be changed.");
  update(target.parts[0], [&](const Evaluation& old_object) {
    const Value object = old_object();
    const Value key = evaluate(target.parts[1]);
    move_to(target.position);
    const Value part = change([&] { return subscript(builder_, object, key); });
    move_to(target.position);
    const Collection* slice = key.collection(CollectionKind::Slice);
    if (is_list(object) && slice != nullptr && slice->items[2].is_none() && !scope_->site &&
        (is_list(part) || shape_of(builder_, part).rank() > 0))
      return call_named("_splice", {object, slice->items[0], slice->items[1], part});
    return with_part(builder_, object, key, part);
  });
}

bool Tracer::run_list_method(const Expression& expression) {
  if (expression.kind != Expression::Kind::Call || expression.labels != std::vector<std::string>{""})
    return false;
  const Expression& method = expression.parts[0];
  if (method.kind != Expression::Kind::Attribute || (method.text != "append" && method.text != "extend"))
    return false;
  update(method.parts[0], [&](const Evaluation& old) {
    const Value list = old();
    Value more = evaluate(expression.parts[1]);
    move_to(expression.position);
    const auto* symbol = list.get<Symbol>();
    if (list.sequence() == nullptr && (symbol == nullptr || !symbol->list)) {
      fail("only a list has {}, and this is {}. Use concatenate.", method.text, builder_.describe(list));
    }
    if (method.text == "append") {
      more = make_list({more});
    } else if (const auto* rows = more.get<Symbol>();
               rows != nullptr && !length_of(builder_, more).integer()) {
      more = Symbol{.id = rows->id, .list = true};
    } else {
      more = make_list(items_of(builder_, more));
    }
    return binary(builder_, "+", list, more);
  });
  return true;
}

// `x.sort()` and `random.shuffle(x)` change x, which is returned. Null for any other expression.
const Expression* Tracer::run_in_place(const Expression& expression) {
  if (expression.kind != Expression::Kind::Call || expression.parts[0].kind != Expression::Kind::Attribute)
    return nullptr;
  const Expression& method = expression.parts[0];
  if (method.text != "sort" && (method.text != "shuffle" || expression.parts.size() != 2)) return nullptr;
  const Expression& target = method.text == "sort" ? method.parts[0] : expression.parts[1];
  const Value object = evaluate(method.parts[0]);
  if ((module_of(object) == nullptr) != (method.text == "sort")) return nullptr;
  update(target, [&](const Evaluation& old) {
    const bool was_a_list = is_list(old());
    if (was_a_list && method.text == "sort" && shape_of(builder_, old()).rank() > 1)
      fail("a list of lists or tuples cannot be sorted here. Index it by argsort of its keys.");
    const Value changed =
        method.text == "sort" ? evaluate(expression) : call_named("np.random.permutation", {old()});
    return Symbol{.id = to_tensor(builder_, changed), .list = was_a_list};
  });
  return &target;
}

void Tracer::run_assert(const Statement& statement, bool ends_block) {
  const Value test = condition(statement.parts[0]);
  const auto report = [&] {
    const Value message = evaluate(statement.parts[1]);
    TextBuilder text(builder_);
    text.add_text(scope_->site        ? scope_->site->builtin + ": "
                  : message.is_none() ? "an assert failed."
                                      : "an assert failed: ");
    if (!message.is_none()) text.add(message);
    move_to(statement.position);
    // In the standard library, an assert that is false while tracing rejects the call's arguments.
    if (scope_->site && test.is(false)) throw Error(text.as_traced());
    builder_.emit_effect(make_operation<Fail>(), {to_tensor(builder_, text.finish())});
    return Value();
  };
  move_to(statement.position);
  choose(
      test, [] { return Value(); }, report);
  end_line(statement, "condition = ", test);
  // No row gets past `assert False`, so a path that ends with it need not return a result.
  const Expression& written = statement.parts[0];
  if (ends_block && written.kind == Expression::Kind::Literal && test.is(false)) flow_.restrict_to(kReturn);
}

void Tracer::end_line(const Statement& statement, std::string_view label, const Value& value) {
  if (!marks_lines()) return;
  constexpr int64_t kMostItemsShown = 32;
  TextBuilder text(builder_, kMostItemsShown);
  text.add_text(label);
  if (!label.empty() || !value.is_none()) text.add(value, "!r");
  move_to(statement.position);
  builder_.add_node({.operation = make_operation<LineEnd>(text.text), .inputs = text.inputs});
}

void Tracer::end_assignment(const Statement& statement, const Expression& target) {
  if (!marks_lines()) return;
  std::vector<const Expression*> targets;
  collect_names(target, targets);
  std::vector<std::string> names;
  std::vector<Value> values;
  for (const Expression* name : targets) {
    names.push_back(name->text);
    values.push_back(look_up(*name));
  }
  end_line(statement, headrace::join(names, ", ") + " = ",
           values.size() == 1 ? values[0] : make_tuple(values));
}

}  // namespace headrace::fn
