#include <algorithm>

#include "core/text.h"
#include "function/syntax/names.h"
#include "function/trace/formatting.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"
#include "function/trace/tracer.h"

namespace headrace::fn {
namespace {

using Kind = Expression::Kind;

constexpr int kMaxTracerDepth = 1000;

Value value_of(const Constant& constant) {
  std::vector<Value> items;
  if (const auto* list = std::get_if<Constant::List>(&constant.value)) {
    for (const Constant& item : *list) items.push_back(value_of(item));
    return make_list(std::move(items));
  }
  if (const auto* members = std::get_if<Constant::Members>(&constant.value)) {
    std::vector<std::string> keys;
    for (const auto& member : *members) {
      keys.push_back(member.first);
      items.push_back(value_of(member.second));
    }
    return make_collection(Collection::Kind::Dict, std::move(items), std::move(keys));
  }
  if (const auto* flag = std::get_if<bool>(&constant.value)) return *flag;
  if (const auto* whole = std::get_if<int64_t>(&constant.value)) return *whole;
  if (const auto* real = std::get_if<double>(&constant.value)) return *real;
  if (const auto* text = std::get_if<std::string>(&constant.value)) return *text;
  return {};
}

}  // namespace

Tracer::Tracer(Builder& builder, Builtins builtins)
    : builder_(builder), builtins_(builtins), scopes_(1), scope_(&scopes_.front()) {}

Tracer::DepthGuard::DepthGuard(Tracer& tracer, TextPosition position) : tracer_(tracer) {
  tracer.move_to(position);
  tracer.builder_.spend(1);
  if (++tracer.depth_ > kMaxTracerDepth)
    fail("calls, branches and expressions nest more than {} deep.", kMaxTracerDepth);
}

Value Tracer::evaluate(const Expression& expression) {
  const DepthGuard guard(*this, expression.position);
  const std::vector<Expression>& parts = expression.parts;
  const auto part = [&](size_t index) {
    Value value = evaluate(parts[index]);
    move_to(expression.position);
    return value;
  };
  switch (expression.kind) {
    case Kind::Literal:
      return std::visit([](const auto& literal) { return Value(literal); }, expression.literal);
    case Kind::Ellipsis:
      return Ellipsis{};
    case Kind::Name:
      return look_up(expression);
    case Kind::Unary:
      if (expression.text == "not") return logical_not(builder_, condition(parts[0]));
      if (expression.text == "+") return part(0);
      return unary(builder_, expression.text == "-" ? Scalar::Negate : Scalar::Invert, part(0));
    case Kind::Binary: {
      const Value left = part(0);
      return binary(builder_, expression.text, left, part(1));
    }
    case Kind::Logical: {
      Value left = part(0);
      const Evaluation first = [&] { return left; };
      const Evaluation second = [&] { return part(1); };
      return expression.text == "and" ? choose(truth(builder_, left), second, first)
                                      : choose(truth(builder_, left), first, second);
    }
    case Kind::Comparison:
      return comparison(expression, 0, part(0));
    case Kind::Conditional: {
      const Value test = condition(parts[0]);
      move_to(expression.position);
      return choose(
          test, [&] { return part(1); }, [&] { return part(2); });
    }
    case Kind::List:
      return make_list(evaluate_items(parts));
    case Kind::Tuple:
      return make_tuple(evaluate_items(parts));
    case Kind::Slice:
      return make_collection(Collection::Kind::Slice, evaluate_items(parts));
    case Kind::Dict: {
      DictBuilder dict;
      for (size_t i = 0; i < parts.size(); i += 2) {
        if (parts[i].kind == Kind::Starred) {
          dict.spread(builder_, part(i + 1));
        } else {
          const Value key = part(i);
          dict.set(builder_, key, part(i + 1));
        }
      }
      return dict.finish();
    }
    case Kind::Comprehension:
      return comprehension(expression);
    case Kind::Subscript: {
      const Value object = part(0);
      return subscript(builder_, object, part(1));
    }
    case Kind::Attribute:
      return attribute(part(0), expression.text);
    case Kind::Call:
      return call(expression);
    case Kind::Lambda:
      return closure(*expression.definition);
    case Kind::Format:
      return formatted(expression);
    case Kind::Starred:
      break;
  }
  fail("* only spreads into a list, a tuple or a call.");
}

// Only the truth of `and` and `or` matters here, so their operands need not have one type.
Value Tracer::condition(const Expression& expression) {
  const DepthGuard guard(*this, expression.position);
  if (expression.kind != Kind::Logical) {
    const Value value = evaluate(expression);
    move_to(expression.position);
    return truth(builder_, value);
  }
  const bool is_and = expression.text == "and";
  const Evaluation settled = [&] { return Value(!is_and); };
  const Evaluation second = [&] { return condition(expression.parts[1]); };
  const Value first = condition(expression.parts[0]);
  return is_and ? choose(first, second, settled) : choose(first, settled, second);
}

const Builtin* Tracer::visible_builtin(std::string_view name) const {
  const Builtin* builtin = find_builtin(builtins_, name);
  return builtin != nullptr && builtin->is_private() && !scope_->site ? nullptr : builtin;
}

std::vector<std::string> Tracer::builtin_names() const {
  std::vector<std::string> names;
  for (const Builtin& each : builtins_) {
    if (!each.is_private()) names.push_back(each.name);
  }
  return names;
}

Value Tracer::look_up(const Expression& name, bool to_call) {
  move_to(name.position);
  const Builtin* builtin = nullptr;
  const auto is_wanted = [&](const Value& value) {
    // A field called `count` or `split` does not hide the built-in from a call.
    if (!to_call || value.get<ClosurePtr>() != nullptr || value.get<const Builtin*>() != nullptr) return true;
    builtin = visible_builtin(name.text);
    return builtin == nullptr;
  };
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->parent) {
    const auto found = scope->variables.find(name.text);
    if (found == scope->variables.end()) continue;
    if (const auto* undefined = found->second.get<Undefined>()) throw Error(*undefined->problem);
    return is_wanted(found->second) ? found->second : builtin;
  }
  for (const auto& variable : builder_.options().variables) {
    if (variable.first != name.text || scope_->site) continue;
    if (!pipeline_variables_.contains(name.text)) pipeline_variables_[name.text] = value_of(variable.second);
    return is_wanted(pipeline_variables_[name.text]) ? pipeline_variables_[name.text] : builtin;
  }
  builtin = visible_builtin(name.text);
  if (builtin != nullptr) return builtin;
  for (const auto& number : kNamedNumbers) {
    if (number.first == name.text) return number.second;
  }

  for (const char* library : {"np", "numpy", "tf", "torch", "math", "jnp"}) {
    if (name.text == library)
      fail("there is no {0} here. Call built-ins by their bare names: sqrt(x), not {0}.sqrt(x).", library);
  }
  std::vector<std::string> known;
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->parent) {
    for (const auto& variable : scope->variables) {
      if (!variable.first.starts_with('#')) known.push_back(variable.first);
    }
  }
  for (const auto& variable : builder_.options().variables) known.push_back(variable.first);
  std::ranges::move(builtin_names(), std::back_inserter(known));
  known.insert(known.end(), {"True", "False", "None"});
  fail("{} is not defined. {}", name.text, suggest_name(name.text, known));
}

Value Tracer::comparison(const Expression& chain, size_t link, const Value& left) {
  const DepthGuard guard(*this, chain.position);
  const Value right = evaluate(chain.parts[link + 1]);
  move_to(chain.position);
  Value result = compare(builder_, chain.labels[link], left, right);
  if (link + 1 == chain.labels.size()) return result;
  return choose(
      truth(builder_, result), [&] { return comparison(chain, link + 1, right); }, [&] { return result; });
}

std::vector<Value> Tracer::evaluate_items(std::span<const Expression> expressions) {
  const TextPosition position = builder_.position;
  std::vector<Value> items;
  for (const Expression& expression : expressions) {
    if (expression.kind == Kind::Starred) {
      for (Value& item : items_of(builder_, evaluate(expression.parts[0]))) items.push_back(std::move(item));
    } else {
      items.push_back(evaluate(expression));
    }
  }
  builder_.position = position;
  return items;
}

Value Tracer::comprehension(const Expression& expression) {
  const std::vector<Value> sources = items_of(builder_, evaluate(expression.parts[2]));
  scope_ = new_scope(scope_);
  std::vector<Value> items;
  for (const Value& source : sources) {
    assign(expression.parts[1], source);
    const auto passes = [&](const Expression& filter) {
      const Value test = condition(filter);
      if (test.get<bool>() == nullptr)
        fail("a comprehension's condition cannot depend on the data. Use a mask, as in x[x > 0].");
      return *test.get<bool>();
    };
    if (std::all_of(expression.parts.begin() + 3, expression.parts.end(), passes))
      items.push_back(evaluate(expression.parts[0]));
  }
  scope_ = scope_->parent;
  if (expression.text == "list") return make_list(std::move(items));
  DictBuilder dict;
  for (const Value& pair : items) dict.set(builder_, (*pair.sequence())[0], (*pair.sequence())[1]);
  return dict.finish();
}

Value Tracer::attribute(const Value& object, const std::string& name) {
  if (object.dict() != nullptr) fail("a dict's values are read with brackets, as in d[\"{}\"].", name);
  const std::string known[] = {"shape", "ndim", "size", "dtype", "T"};
  if (std::find(std::begin(known), std::end(known), name) == std::end(known)) {
    fail("{} has no attribute {}. {}", builder_.describe(object), name, suggest_name(name, known));
  }
  if (name == "T") return call_builtin(*visible_builtin("transpose"), {.positional = {object}});
  const TensorType type{Typing::of(builder_, object).common(), shape_of(builder_, object)};
  if (name == "dtype") return std::string(name_of(type.dtype));
  if (name == "ndim") return int64_t{type.shape.rank()};
  const ValueId tensor = to_tensor(builder_, object);
  std::vector<Value> sizes;
  sizes.reserve(type.shape.rank());
  for (int axis = 0; axis < type.shape.rank(); ++axis) sizes.push_back(size_along(builder_, tensor, axis));
  if (name == "shape") return make_tuple(std::move(sizes));
  Value count = int64_t{1};
  for (const Value& size : sizes) count = binary(builder_, "*", count, size);
  return count;
}

Value Tracer::formatted(const Expression& expression) {
  TextBuilder text(builder_);
  for (size_t i = 0; i < expression.parts.size(); ++i)
    text.add(evaluate(expression.parts[i]), expression.labels[i]);
  move_to(expression.position);
  return text.finish();
}

Value Tracer::closure(const Definition& definition) {
  Closure closure{.definition = &definition, .scope = scope_, .created_at = builder_.add_value({})};
  for (const Parameter& parameter : definition.parameters) {
    closure.defaults.push_back(parameter.fallback ? std::optional(evaluate(*parameter.fallback))
                                                  : std::nullopt);
  }
  return std::make_shared<const Closure>(std::move(closure));
}

}  // namespace headrace::fn
