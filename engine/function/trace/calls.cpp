#include <algorithm>

#include "core/text.h"
#include "function/ops/effects.h"
#include "function/syntax/parser.h"
#include "function/trace/conversion.h"
#include "function/trace/indexing.h"
#include "function/trace/tracer.h"

namespace headrace::fn {
namespace {

constexpr int kMaxCallDepth = 64;

// A dict of every parameter's value, with **rest last.
Value bind(const Builder& builder, const Closure& closure, Tracer::Arguments arguments) {
  const Definition& definition = *closure.definition;
  std::vector<std::string> names;
  names.reserve(definition.parameters.size());
  for (const Parameter& parameter : definition.parameters) names.push_back(parameter.name);
  const auto usage = [&] { return fmt::format("{}({})", definition.name, headrace::join(names, ", ")); };
  if (arguments.positional.size() > names.size()) {
    fail("{} takes {}, but got {}.", usage(), count_of(std::ssize(names), "argument"),
         arguments.positional.size());
  }

  std::vector<std::optional<Value>> given(arguments.positional.begin(), arguments.positional.end());
  given.resize(names.size());
  DictBuilder rest;
  for (auto& [name, value] : arguments.named) {
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    if (index < names.size()) {
      if (given[index]) fail("{} got {} twice.", usage(), name);
      given[index] = std::move(value);
    } else if (definition.rest.empty()) {
      fail("{} has no parameter {}. {}", definition.name, name, suggest_name(name, names));
    } else {
      rest.set(builder, name, std::move(value));
    }
  }

  std::vector<Value> values;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::optional<Value>& value = given[i] ? given[i] : closure.defaults[i];
    if (!value) fail("{} needs a value for {}.", usage(), names[i]);
    values.push_back(*value);
  }
  if (!definition.rest.empty()) {
    names.push_back(definition.rest);
    values.push_back(rest.finish());
  }
  return make_collection(Collection::Kind::Dict, std::move(values), std::move(names));
}

Value call_dict_method(Builder& builder, const Value& object, const std::string& name,
                       const std::vector<Value>& arguments) {
  const Collection& dict = *object.dict();
  builder.spend(std::ssize(dict.keys) / 16);
  if (name == "get" && (arguments.size() == 1 || arguments.size() == 2)) {
    const auto* key = arguments[0].get<std::string>();
    if (key == nullptr || dict.find(*key) != nullptr) return subscript(builder, object, arguments[0]);
    return arguments.size() == 2 ? arguments[1] : Value();
  }
  if (name == "copy" && arguments.empty()) return object;
  Value keys = make_list({dict.keys.begin(), dict.keys.end()});
  if (name == "keys" && arguments.empty()) return keys;
  if (name == "values" && arguments.empty()) return make_list(dict.items);
  if (name == "items" && arguments.empty())
    return make_collection(Collection::Kind::Zip, {keys, make_list(dict.items)});
  fail("a dict has keys(), values(), items() and get(key, default), but not this {}.", name);
}

}  // namespace

ClosurePtr Tracer::define(const std::vector<Statement>& module) {
  if (const std::string& shared = builder_.options().functions; !shared.empty()) {
    shared_ = parse_module(shared);
    builder_.position = {1, 1};
    scope_->is_shared = true;
    run(shared_);
    scope_ = &scopes_.emplace_back(Scope{.parent = scope_});
  }
  run(module);
  if (!builder_.notes.random_calls.empty()) {
    fail(
        "{} draws outside a def, but would draw anew for each element. Move it into the function; or, for "
        "one "
        "value, make that a variable.",
        builder_.notes.random_calls.begin()->first);
  }
  return *scope_->variables.at(module.back().text).get<ClosurePtr>();
}

Value Tracer::call(const Expression& expression) {
  const Expression& callee = expression.parts[0];
  const bool is_method = callee.kind == Expression::Kind::Attribute;
  const Value target = callee.kind == Expression::Kind::Name ? look_up(callee, true)
                                                             : evaluate(is_method ? callee.parts[0] : callee);

  const size_t unnamed = std::count(expression.labels.begin(), expression.labels.end(), "");
  Arguments arguments{.positional = evaluate_items(std::span(expression.parts).subspan(1, unnamed))};
  for (size_t i = unnamed; i < expression.labels.size(); ++i) {
    const Value value = evaluate(expression.parts[i + 1]);
    if (expression.labels[i] != "**") {
      arguments.named.emplace_back(expression.labels[i], value);
    } else if (const Collection* dict = value.dict()) {
      for (size_t k = 0; k < dict->keys.size(); ++k)
        arguments.named.emplace_back(dict->keys[k], dict->items[k]);
    } else {
      fail("** spreads a dict, not {}.", builder_.describe(value));
    }
  }
  move_to(expression.position);
  if (is_method) return call_method(target, callee.text, std::move(arguments));
  Value result = call(target, std::move(arguments));
  if (const auto* builtin = target.get<const Builtin*>()) mark_step(**builtin, result);
  return result;
}

// The mark's texts are the built-in's name, and then each value's key in the result.
void Tracer::mark_step(const Builtin& builtin, const Value& result) {
  if (!builder_.options().marks_steps || scope_->site ||
      (builtin.family != "Images" && builtin.family != "Audio"))
    return;
  TextTemplate names{.texts = {builtin.name}};
  std::vector<ValueId> values;
  const Collection* parts = result.collection();
  for (size_t index = 0; index < (parts != nullptr ? parts->items.size() : 1); ++index) {
    const auto* symbol = (parts != nullptr ? parts->items[index] : result).get<Symbol>();
    if (symbol == nullptr) continue;
    values.push_back(symbol->id);
    names.texts.push_back(result.dict() != nullptr ? parts->keys[index] : "");
    names.formats.emplace_back();
  }
  builder_.add_node({.operation = make_operation<LineEnd>(names), .inputs = std::move(values)});
}

Value Tracer::call(const Value& function, Arguments arguments) {
  if (const auto* closure = function.get<ClosurePtr>()) return call_closure(**closure, std::move(arguments));
  if (const auto* builtin = function.get<const Builtin*>())
    return call_builtin(**builtin, std::move(arguments));
  fail("{} is not a function.", builder_.describe(function));
}

// x.f(...) is f(x, ...).
Value Tracer::call_method(const Value& object, const std::string& name, Arguments arguments) {
  std::vector<Value>& positional = arguments.positional;
  if (const Builtin* module = module_of(object))
    return call(member(module->name + '.' + name), std::move(arguments));
  if (object.dict() != nullptr && name == "get" && !positional.empty() &&
      positional[0].get<Symbol>() != nullptr) {
    positional.insert(positional.begin() + 1, object);
    return call_named("lookup", positional);
  }
  if (object.dict() != nullptr) return call_dict_method(builder_, object, name, positional);
  if (name == "append" || name == "extend")
    fail("{} takes one value and is a statement of its own, as in items.{}(x).", name, name);
  // A compiled pattern is a tuple.
  const Builtin* builtin = find_builtin(builtins_, "method." + name);
  if (builtin == nullptr && object.collection(Collection::Kind::Tuple) != nullptr)
    builtin = find_builtin(builtins_, "re." + name);
  if (builtin == nullptr) builtin = visible_builtin(name);
  if (builtin == nullptr || builtin->is_module())
    fail("{} has no method {}. `headrace nodes --functions` lists what there is.", builder_.describe(object),
         name);
  if ((name == "reshape" || name == "transpose") && positional.size() > 1)
    positional = {make_tuple(positional)};
  positional.insert(positional.begin(), object);
  return call(member(builtin->name), std::move(arguments));
}

Value Tracer::call_closure(const Closure& closure, Arguments arguments) {
  const Definition& definition = *closure.definition;
  if (calls_ >= kMaxCallDepth && !closure.scope->site) {
    fail(
        "calls of {} nest more than {} deep. Calls are written out while tracing, so recursion must end on "
        "literals; use a while loop for a depth that depends on the data.",
        definition.name, kMaxCallDepth);
  }
  const Value bound = bind(builder_, closure, std::move(arguments));
  Scope& inner = *new_scope(closure.scope);
  for (size_t i = 0; i < bound.dict()->keys.size(); ++i)
    inner.variables[bound.dict()->keys[i]] = bound.dict()->items[i];

  const TextPosition position = builder_.position;
  const int shared_line = builder_.shared_line;
  Scope* const outer = std::exchange(scope_, &inner);
  Flow outer_flow = std::exchange(flow_, {});
  ++calls_;
  run(definition.body);
  // The outermost function has no caller whose values it could mean to change.
  if (const auto& lost = definition.lost_change; lost && (calls_ > 1 || !lost->is_parameter)) {
    move_to(lost->position);
    fail(
        "this change is lost, since {0} is a copy and nothing reads it again. Change the original, as in "
        "boxes[i][0] = 1, or return {0}.",
        lost->name);
  }
  move_to(definition.position);
  while_running([&] { flow_ = {kReturn, int64_t{kReturn}, Value()}; });
  --calls_;
  Value result = std::exchange(flow_, std::move(outer_flow)).returned.value_or(Value());
  scope_ = outer;
  builder_.position = position;
  builder_.shared_line = shared_line;
  return result;
}

Value Tracer::call_builtin(const Builtin& builtin, Arguments arguments) {
  if (builtin.is_module())
    fail("{0} is a module. Call one of its functions, as in {0}.NAME(x).", builtin.name);
  std::string_view name = builtin.name;
  if (name.starts_with("method.")) name.remove_prefix(sizeof "method");
  if (name.starts_with("_json") || name == "_parsed") name = "json.loads";
  const bool variadic = builtin.parameters.starts_with('*') && !builtin.parameters.starts_with("**");
  if (variadic) arguments.positional = {make_tuple(arguments.positional)};
  std::vector<Statement>& syntax = builtin_syntax_[&builtin];
  if (syntax.empty()) {
    // The parser knows neither dotted names nor *arguments.
    const std::string rest = builtin.trace ? builtin.parameters + "): pass"
                                           : std::string(builtin.source.substr(builtin.source.find('(') + 1));
    syntax = parse_module("def f(" + rest.substr(variadic ? 1 : 0));
    auto named = std::make_shared<Definition>(*syntax[0].parts[0].definition);
    named->name = name;
    syntax[0].parts[0].definition = std::move(named);
  }

  // A built-in sees none of the user's variables.
  Scope& library = scopes_.emplace_back(
      Scope{.site = scope_->site.value_or(CallSite{std::string(name), builder_.position})});
  Scope* const outer = std::exchange(scope_, &library);
  const ClosurePtr function = *closure(*syntax[0].parts[0].definition).get<ClosurePtr>();
  scope_ = outer;
  if (!builtin.trace) {
    // Its short loops are unrolled, however many of the user's are.
    const int64_t outer_passes = std::exchange(unrolled_passes_, 1);
    Value result = call_closure(*function, std::move(arguments));
    unrolled_passes_ = outer_passes;
    return result;
  }
  const Value bound = bind(builder_, *function, std::move(arguments));
  BuiltinCall builtin_call(builder_, library.site->builtin, *bound.dict(),
                           [&](const Value& callee, std::vector<Value> values) {
                             return call(callee, {.positional = std::move(values)});
                           });
  return builtin.trace(builtin_call);
}

}  // namespace headrace::fn
