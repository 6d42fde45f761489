// Casts, elementwise functions and reductions.
#include <algorithm>

#include "function/builtins/arguments.h"
#include "function/trace/formatting.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

Value cast_to(BuiltinCall& call, DType dtype) {
  const Value& x = call["x"];
  if (dtype != DType::Bytes && is_json(x))
    return call_builtin(call, "_parsed", {x, std::string(name_of(dtype))});
  if (dtype == DType::Bytes && shape_of(call.builder, x).rank() == 0) {
    TextBuilder text(call.builder);
    text.add(x);
    return text.finish();
  }
  return Symbol{call.tensor("x", dtype)};
}

Value reduce_with(BuiltinCall& call, Reduction reduction) {
  const bool finds_position = reduction >= Reduction::ArgMin;
  if (finds_position && !call["axis"].is_none()) call.integer("axis");
  const ValueId x = call.tensor("x");
  const TensorType type = call.builder.type(x);
  const unsigned axes = axes_argument(call, "axis", type.shape.rank());
  const Symbol result{reduce(call.builder, reduction, x, axes, call.flag("keepdims"))};
  return is_float(type.dtype) && !finds_position ? Symbol{cast(call.builder, result, type.dtype)} : result;
}

Value total(BuiltinCall& call) {
  const std::vector<Value>* items = call["x"].sequence();
  const auto is_array = [&](const Value& item) {
    return !is_list(item) && shape_of(call.builder, item).rank() > 0;
  };
  if (items != nullptr && call["axis"].is_none() && call.name == "sum" &&
      std::ranges::any_of(*items, is_array)) {
    fail(
        "sum of a list of arrays means one thing in Python and another in NumPy. To add them to one another, "
        "write sum(x, 0); for one total, np.sum(x).");
  }
  if (const auto* start = call["axis"].sequence();
      start != nullptr && start->empty() && is_list(call["x"]) && call.name == "sum") {
    if (items == nullptr)
      fail("to join a list of lists that depends on the data, write concatenate(x).tolist().");
    Value joined = call["axis"];
    for (const Value& item : *items) joined = binary(call.builder, "+", joined, item);
    return joined;
  }
  return reduce_with(call, Reduction::Sum);
}

// Python's min(a, b) and max([a, b]) keep working, since a scalar has no axis to name.
Value extreme(BuiltinCall& call, Reduction reduction) {
  const Scalar function = reduction == Reduction::Min ? Scalar::Minimum : Scalar::Maximum;
  const Value& x = call["x"];
  if (is_list(x) && (call.name == "min" || call.name == "max") &&
      (call["axis"].is_none() ? shape_of(call.builder, x).rank() > 1
                              : is_list(call["axis"]) && !call.is_literal("axis"))) {
    fail(
        "{0} of lists or arrays means one thing in Python and another in NumPy. For one number, write "
        "np.{0}(x); item by item, np.{0}imum(a, b).",
        call.name);
  }
  if (!call["axis"].is_none() && (shape_of(call.builder, x).rank() == 0 || !call.is_literal("axis"))) {
    const Value pair = arithmetic(call.builder, function, x, call["axis"]);
    return call["keepdims"].is(false) ? pair : arithmetic(call.builder, function, pair, call["keepdims"]);
  }
  const auto* items = x.sequence();
  if (items != nullptr && !items->empty() && call["axis"].is_none() && !call.flag("keepdims") &&
      std::all_of(items->begin(), items->end(), is_plain_number)) {
    Value best = items->front();
    for (const Value& item : *items) best = arithmetic(call.builder, function, best, item);
    return best;
  }
  return reduce_with(call, reduction);
}

}  // namespace

void add_cast_builtins(BuiltinList& list) {
  for (const DType dtype : kAllDTypes) {
    const char* help = is_integer(dtype)
                           ? "Integers wrap. Floats are truncated and saturate, and NaN gives 0."
                       : is_float(dtype)      ? "Rounds to the nearest value."
                       : dtype == DType::Bool ? "True where `x` is not zero."
                                              : "A scalar as the text that `print` shows.";
    list.add(std::string(name_of(dtype)), "x", help,
             [dtype](BuiltinCall& call) { return cast_to(call, dtype); });
  }
  list.add("astype", "x, dtype", "Casts to a type given as a value, as in `x.astype(y.dtype)`.",
           [](BuiltinCall& call) { return cast_to(call, call.dtype("dtype")); });
}

void add_elementwise_builtins(BuiltinList& list) {
  const auto add_unary = [&](Scalar function, const char* help) {
    list.add(std::string(numeric::name_of(function)), "x", help,
             [function](BuiltinCall& call) { return unary(call.builder, function, call["x"]); });
  };
  add_unary(Scalar::Abs, "The absolute value.");
  list.add("minimum", "a, b", "The smaller of each pair; NaN if either is.",
           [](BuiltinCall& call) { return arithmetic(call.builder, Scalar::Minimum, call["a"], call["b"]); });
  list.add("maximum", "a, b", "The larger of each pair; NaN if either is.",
           [](BuiltinCall& call) { return arithmetic(call.builder, Scalar::Maximum, call["a"], call["b"]); });

  list.add("where", "condition, a, b", "`a` where the condition holds, else `b`. Both are computed in full.",
           [](BuiltinCall& call) { return where(call.builder, call["condition"], call["a"], call["b"]); });
  add_unary(Scalar::Sqrt, "The square root. Here and down to `sigmoid`, integers give float32.");
  add_unary(Scalar::Exp, "e to the power `x`.");
  add_unary(Scalar::Log, "The natural logarithm.");
  add_unary(Scalar::Log2, "The logarithm to base 2.");
  add_unary(Scalar::Log10, "The logarithm to base 10.");
  add_unary(Scalar::Log1p, "`log(1 + x)`, accurate for small `x`.");
  add_unary(Scalar::Sin, "The sine of radians.");
  add_unary(Scalar::Cos, "The cosine of radians.");
  add_unary(Scalar::Tan, "The tangent of radians.");
  add_unary(Scalar::Arctan, "The angle in radians whose tangent is `x`.");
  add_unary(Scalar::Tanh, "The hyperbolic tangent.");
  add_unary(Scalar::Sigmoid, "`1 / (1 + exp(-x))`.");
  add_unary(Scalar::Floor, "Rounds down, keeping the type.");
  add_unary(Scalar::Ceil, "Rounds up, keeping the type.");
  list.add(
      "_checked_whole", "x", "A float64 that fails the element unless int64 can hold it.",
      [](BuiltinCall& call) {
        return Symbol{call.builder.emit<Require>({call.tensor("x", DType::Float64)}, Require::Rule::Whole)};
      });
  list.add("_round", "x", "Rounds to a whole number.",
           [](BuiltinCall& call) { return unary(call.builder, Scalar::Round, call["x"]); });
}

void add_reduction_builtins(BuiltinList& list) {
  const auto add = [&](const char* name, const char* help, std::function<Value(BuiltinCall&)> trace) {
    list.add(name, "x, axis=None, keepdims=False", help, std::move(trace));
  };
  add("sum", "The total, over one axis, a list of them, or all. Integers and bools give int64.", total);

  add("min", "The smallest value; an error if there is none. For scalars, `min(a, b)` is Python's.",
      [](BuiltinCall& call) { return extreme(call, Reduction::Min); });
  add("max", "The largest value; an error if there is none. For scalars, `max(a, b)` is Python's.",
      [](BuiltinCall& call) { return extreme(call, Reduction::Max); });
  add("argmin", "The position of the first smallest value.",
      [](BuiltinCall& call) { return reduce_with(call, Reduction::ArgMin); });
  add("argmax", "The position of the first largest value.",
      [](BuiltinCall& call) { return reduce_with(call, Reduction::ArgMax); });
}

}  // namespace headrace::fn
