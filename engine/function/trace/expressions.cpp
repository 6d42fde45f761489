#include <algorithm>

#include "core/text.h"
#include "function/syntax/names.h"
#include "function/trace/formatting.h"
#include "function/trace/indexing.h"
#include "function/trace/join.h"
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

// Real functions that are not built in, and that are spelt much like one which means something else.
constexpr std::string_view kLookalikes =
    " acos acosh arccosh arcsinh arctanh asin asinh atanh cosh sinh sinc exp2 expm1 logit cbrt fmax fmin"
    " fmod modf fix nanvar nanprod nanmedian cov corr mode msort lexsort isnat isreal isneginf vdot set"
    " bin hex oct chr ord id iter next repr slice filter type dict hash open input reduce rank softmax"
    " rfind rindex title center rjust ljust rsqrt erf put flat ceiling crop scale shear shift ";

void refuse_known_name(const std::string& name, Builtins builtins) {
  for (const char* module : {"np", "math", "np.random", "os.path"}) {
    if (find_builtin(builtins, fmt::format("{}.{}", module, name)) != nullptr)
      fail("{0} is not defined. Write {1}.{0}.", name, module);
  }
  if (kLookalikes.find(' ' + name + ' ') != std::string_view::npos)
    fail("{} is not defined, and is not a built-in here. Write it as a def, or use python_map.", name);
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
      return operate(expression.text, left, part(1));
    }
    case Kind::Logical: {
      Value left = part(0);
      const Evaluation first = [&] { return left; };
      const Evaluation second = [&] { return part(1); };
      return expression.text == "and" ? choose(truth_of(left), second, first)
                                      : choose(truth_of(left), first, second);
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
      return part_of(object, part(1));
    }
    case Kind::Attribute:
      return parts.empty() ? member(expression.text) : attribute(part(0), expression.text);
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

Value Tracer::truth_of(const Value& value) {
  return truth(builder_, is_json(value) ? call_named("_json_truth", {value}) : value);
}

// Only the truth of `and` and `or` matters here, so their operands need not have one type.
Value Tracer::condition(const Expression& expression) {
  const DepthGuard guard(*this, expression.position);
  if (expression.kind != Kind::Logical) {
    const Value value = evaluate(expression);
    move_to(expression.position);
    return truth_of(value);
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
    if (!each.is_private() && !each.is_member()) names.push_back(each.name);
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

  for (const char* library : {"tf", "torch", "jnp", "cv2", "F", "Image", "pd", "librosa"}) {
    if (name.text == library)
      fail("there is no {} here, as no Python runs. Use np or the built-ins, or else python_map.", library);
  }
  if (name.text == "numpy") return member("np");
  refuse_known_name(name.text, builtins_);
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
  Value result = operate(chain.labels[link], left, right);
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

Value Tracer::operate(std::string_view sign, const Value& left, const Value& right) {
  if (sign == "%" && left.get<std::string>() != nullptr) return call_named("_percent_format", {left, right});
  // The standard library asks whether an argument was given, not whether it is JSON's null.
  if ((is_json(left) || is_json(right)) && !(scope_->site && sign.starts_with("is"))) {
    Value both = call_named("_json_operands", {std::string(sign), left, right});
    if (both.sequence() == nullptr) return both;
    return operate(sign, both.sequence()->front(), both.sequence()->back());
  }
  const bool compares =
      sign.starts_with("is") || sign.ends_with("in") || sign.ends_with('=') || sign == "<" || sign == ">";
  if (is_list(left) && is_list(right) && !scope_->site) {
    if (compares && (sign[0] == '<' || sign[0] == '>'))
      fail(
          "Python orders two lists or tuples by their first difference, and NumPy item by item. Compare "
          "their items, or make one an np.array.");
    if ((sign == "==" || sign == "!=") && (left.get<Symbol>() != nullptr || right.get<Symbol>() != nullptr)) {
      const Value same = call_named("_lists_equal", {left, right});
      return sign == "==" ? same : logical_not(builder_, same);
    }
  }
  return compares ? compare(builder_, sign, left, right) : binary(builder_, sign, left, right);
}

Value Tracer::part_of(const Value& object, const Value& key) {
  if (is_json(object) && shape_of(builder_, object).rank() == 0)
    return call_named("_json_item", {object, key});
  if (object.dict() != nullptr && key.get<Symbol>() != nullptr) return call_named("lookup", {key, object});
  return subscript(builder_, object, key);
}

Value Tracer::member(const std::string& name) const {
  const Builtin* found = find_builtin(builtins_, name);
  if (found == nullptr)
    fail(
        "{} is not available in a function. `headrace nodes --functions` lists what is; for the rest, use "
        "python_map.",
        name);
  return found->constant           ? *found->constant
         : found->alias_of.empty() ? Value(found)
                                   : member(found->alias_of);
}

// It runs as map_fn does, since the number of its items depends on the data.
Value Tracer::comprehension_over_data(const Expression& expression, const Value& source) {
  if (expression.text != "list") fail("a dict's keys cannot depend on the data.");
  const auto* tensor = source.get<Symbol>();
  Value rows = tensor != nullptr ? source : call_named("arange", {length_of(builder_, source)});
  Value item;
  const auto each_row = [&](const Evaluation& body) {
    return map_rows(builder_, to_tensor(builder_, rows), [&](Symbol row) -> Value {
      row.weak = tensor == nullptr;
      row.json = is_json(source);
      scope_ = new_scope(scope_);
      assign(expression.parts[1], tensor == nullptr   ? item_at(builder_, source, row)
                                  : tensor->of_python ? as_python(builder_, row.id)
                                                      : row);
      item = body();
      scope_ = scope_->parent;
      return Symbol{to_tensor(builder_, item)};
    });
  };
  for (const Expression& filter : std::span(expression.parts).subspan(3)) {
    const Value kept = each_row([&] { return condition(filter); });
    rows = subscript(builder_, rows, kept);
  }
  const ValueId items = each_row([&] { return evaluate(expression.parts[0]); }).get<Symbol>()->id;
  const bool of_python =
      is_list(item) &&
      (item.get<Symbol>() != nullptr ? item.get<Symbol>()->of_python : !Typing::of(builder_, item).strong);
  return Symbol{.id = items, .list = true, .of_python = of_python, .json = is_json(item)};
}

Value Tracer::comprehension(const Expression& expression) {
  const Value source = call_named("_iterable", {evaluate(expression.parts[2])});
  if (!length_of(builder_, source).integer()) return comprehension_over_data(expression, source);
  const std::vector<Value> sources = items_of(builder_, source);
  scope_ = new_scope(scope_);
  std::vector<Value> items;
  for (const Value& item : sources) {
    assign(expression.parts[1], item);
    Value passes = true;
    for (size_t filter = 3; filter < expression.parts.size() && passes.is(true); ++filter)
      passes = condition(expression.parts[filter]);
    if (passes.get<bool>() == nullptr) {
      scope_ = scope_->parent;
      return comprehension_over_data(expression, source);
    }
    if (passes.is(true)) items.push_back(evaluate(expression.parts[0]));
  }
  scope_ = scope_->parent;
  if (expression.text == "list") return make_list(std::move(items));
  DictBuilder dict;
  for (const Value& pair : items) dict.set(builder_, (*pair.sequence())[0], (*pair.sequence())[1]);
  return dict.finish();
}

Value Tracer::attribute(const Value& object, const std::string& name) {
  if (const Builtin* module = module_of(object)) return member(module->name + '.' + name);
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
