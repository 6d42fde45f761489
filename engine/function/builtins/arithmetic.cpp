// Casts, elementwise functions and reductions.
#include <algorithm>

#include "function/builtins/arguments.h"
#include "function/trace/formatting.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

Value cast_to(BuiltinCall& call, DType dtype) {
  const Value& x = call["x"];
  if (dtype == DType::Bytes && shape_of(call.builder, x).rank() == 0) {
    TextBuilder text(call.builder);
    text.add(x);
    return text.finish();
  }
  return Symbol{call.tensor("x", dtype)};
}

Value clip(BuiltinCall& call) {
  Value result = call["x"];
  if (!call["min"].is_none()) result = arithmetic(call.builder, Scalar::Maximum, result, call["min"]);
  if (!call["max"].is_none()) result = arithmetic(call.builder, Scalar::Minimum, result, call["max"]);
  return result;
}

Value rounded(BuiltinCall& call) {
  Builder& builder = call.builder;
  if (call.integer("decimals") == 0) return unary(builder, Scalar::Round, call["x"]);
  if (!is_float(Typing::of(builder, call["x"]).common())) call.reject("x", "floats when decimals are given");
  const Value scale = binary(builder, "**", 10.0, call["decimals"]);
  return binary(builder, "/", unary(builder, Scalar::Round, binary(builder, "*", call["x"], scale)), scale);
}

struct Reduced {
  explicit Reduced(BuiltinCall& call)
      : tensor(call.tensor("x")),
        type(call.builder.type(tensor)),
        axes(axes_argument(call, "axis", type.shape.rank())),
        keep_axes(call.flag("keepdims")) {}

  ValueId tensor;
  TensorType type;
  unsigned axes;
  bool keep_axes;
};

Value reduce_with(BuiltinCall& call, Reduction reduction) {
  const Reduced x(call);
  const ValueId result = reduce(call.builder, reduction, x.tensor, x.axes, x.keep_axes);
  return Symbol{is_float(x.type.dtype) ? cast(call.builder, Symbol{result}, x.type.dtype) : result};
}

// Python's min(a, b) and max([a, b]) keep working, since a scalar has no axis to name.
Value extreme(BuiltinCall& call, Reduction reduction) {
  const Scalar function = reduction == Reduction::Min ? Scalar::Minimum : Scalar::Maximum;
  const Value& x = call["x"];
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

Value mean_of(Builder& builder, const Reduced& x, ValueId values, bool keep_axes) {
  Value count = int64_t{1};
  for (int axis = 0; axis < x.type.shape.rank(); ++axis) {
    if ((x.axes >> axis & 1U) != 0) count = binary(builder, "*", count, size_along(builder, x.tensor, axis));
  }
  // Narrow integers are summed exactly; a sum of int64 could wrap.
  if (builder.type(values).dtype == DType::Int64) values = cast(builder, Symbol{values}, DType::Float64);
  Value total = Symbol{reduce(builder, Reduction::Sum, values, x.axes, keep_axes)};
  if (!is_float(x.type.dtype)) total = Symbol{cast(builder, total, DType::Float64)};
  return binary(builder, "/", total, count);
}

Value as_float(Builder& builder, const Reduced& x, const Value& result) {
  return Symbol{cast(builder, result, is_float(x.type.dtype) ? x.type.dtype : DType::Float32)};
}

Value mean(BuiltinCall& call) {
  const Reduced x(call);
  return as_float(call.builder, x, mean_of(call.builder, x, x.tensor, x.keep_axes));
}

Value deviation(BuiltinCall& call) {
  Builder& builder = call.builder;
  const Reduced x(call);
  const Value centred = binary(builder, "-", Symbol{x.tensor}, mean_of(builder, x, x.tensor, true));
  const Value variance =
      mean_of(builder, x, to_tensor(builder, binary(builder, "*", centred, centred)), x.keep_axes);
  return as_float(builder, x, unary(builder, Scalar::Sqrt, variance));
}

Value position_of(BuiltinCall& call, Reduction reduction) {
  if (!call["axis"].is_none()) call.integer("axis");
  const Reduced x(call);
  return Symbol{reduce(call.builder, reduction, x.tensor, x.axes, x.keep_axes)};
}

Value any(BuiltinCall& call) {
  const Reduced x(call);
  return any_true(call.builder, Symbol{x.tensor}, x.axes, x.keep_axes);
}

Value all(BuiltinCall& call) {
  const Reduced x(call);
  const Value is_false =
      unary(call.builder, Scalar::Invert, Symbol{cast(call.builder, Symbol{x.tensor}, DType::Bool)});
  return unary(call.builder, Scalar::Invert, any_true(call.builder, is_false, x.axes, x.keep_axes));
}

}  // namespace

void add_cast_builtins(std::vector<Builtin>& list) {
  for (const DType dtype : kAllDTypes) {
    const char* help = is_integer(dtype)
                           ? "Integers wrap. Floats are truncated and saturate, and NaN gives 0."
                       : is_float(dtype)      ? "Rounds to the nearest value."
                       : dtype == DType::Bool ? "True where `x` is not zero."
                                              : "A scalar as the text that `print` shows.";
    list.push_back({std::string(name_of(dtype)), "Casts", "x", help,
                    [dtype](BuiltinCall& call) { return cast_to(call, dtype); }});
  }
  list.push_back({"astype", "Casts", "x, dtype",
                  "Casts to a type given as a value, as in `x.astype(y.dtype)`.",
                  [](BuiltinCall& call) { return cast_to(call, call.dtype("dtype")); }});
}

void add_elementwise_builtins(std::vector<Builtin>& list) {
  const auto add = [&](std::string name, const char* parameters, const char* help,
                       std::function<Value(BuiltinCall&)> trace) {
    list.push_back({std::move(name), "Elementwise", parameters, help, std::move(trace)});
  };
  const auto add_unary = [&](Scalar function, const char* help) {
    add(std::string(numeric::name_of(function)), "x", help,
        [function](BuiltinCall& call) { return unary(call.builder, function, call["x"]); });
  };
  add_unary(Scalar::Abs, "The absolute value.");
  add("minimum", "a, b", "The smaller of each pair; NaN if either is.",
      [](BuiltinCall& call) { return arithmetic(call.builder, Scalar::Minimum, call["a"], call["b"]); });
  add("maximum", "a, b", "The larger of each pair; NaN if either is.",
      [](BuiltinCall& call) { return arithmetic(call.builder, Scalar::Maximum, call["a"], call["b"]); });
  add("clip", "x, min=None, max=None", "Limits `x` to the bounds that are given.", clip);
  add("where", "condition, a, b", "`a` where the condition holds, else `b`. Both are computed in full.",
      [](BuiltinCall& call) { return where(call.builder, call["condition"], call["a"], call["b"]); });
  add_unary(Scalar::Sqrt, "The square root. Here and down to `sigmoid`, integers give float32.");
  add_unary(Scalar::Exp, "e to the power `x`.");
  add_unary(Scalar::Log, "The natural logarithm.");
  add_unary(Scalar::Log10, "The logarithm to base 10.");
  add_unary(Scalar::Log1p, "`log(1 + x)`, accurate for small `x`.");
  add_unary(Scalar::Sin, "The sine of radians.");
  add_unary(Scalar::Cos, "The cosine of radians.");
  add_unary(Scalar::Tanh, "The hyperbolic tangent.");
  add_unary(Scalar::Sigmoid, "`1 / (1 + exp(-x))`.");
  add_unary(Scalar::Floor, "Rounds down, keeping the type.");
  add_unary(Scalar::Ceil, "Rounds up, keeping the type.");
  add("round", "x, decimals=0", "Rounds to the nearest, halves to even, keeping the type.", rounded);
  add("isnan", "x", "True where `x` is NaN.",
      [](BuiltinCall& call) { return compare(call.builder, "!=", Symbol{call.tensor("x")}, call["x"]); });
  add("relu", "x", "`maximum(x, 0)`.",
      [](BuiltinCall& call) { return arithmetic(call.builder, Scalar::Maximum, call["x"], int64_t{0}); });
}

void add_reduction_builtins(std::vector<Builtin>& list) {
  const auto add = [&](const char* name, const char* help, std::function<Value(BuiltinCall&)> trace) {
    list.push_back({name, "Reductions", "x, axis=None, keepdims=False", help, std::move(trace)});
  };
  add("sum", "The total, over one axis, a list of them, or all. Integers and bools give int64.",
      [](BuiltinCall& call) { return reduce_with(call, Reduction::Sum); });
  add("mean", "The average. Integers give float32.", mean);
  add("std", "The population standard deviation. Integers give float32.", deviation);
  add("min", "The smallest value; an error if there is none. For scalars, `min(a, b)` is Python's.",
      [](BuiltinCall& call) { return extreme(call, Reduction::Min); });
  add("max", "The largest value; an error if there is none. For scalars, `max(a, b)` is Python's.",
      [](BuiltinCall& call) { return extreme(call, Reduction::Max); });
  add("argmin", "The position of the first smallest value.",
      [](BuiltinCall& call) { return position_of(call, Reduction::ArgMin); });
  add("argmax", "The position of the first largest value.",
      [](BuiltinCall& call) { return position_of(call, Reduction::ArgMax); });
  add("any", "Whether some value is not zero.", any);
  add("all", "Whether no value is zero.", all);
}

}  // namespace headrace::fn
