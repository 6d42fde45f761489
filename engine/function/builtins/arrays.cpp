// The primitives behind sorting, searching and running totals. stdlib/order.fn gives them NumPy's parameters.

#include "function/builtins/arguments.h"
#include "function/builtins/builtin_list.h"
#include "function/ops/ordering.h"
#include "function/trace/conversion.h"

namespace headrace::fn {
namespace {

ValueId vector_argument(const BuiltinCall& call, std::string_view parameter, ValueId value) {
  if (call.builder.type(value).shape.rank() != 1) call.reject(parameter, "a tensor with one axis");
  return value;
}

Value searchsorted(BuiltinCall& call) {
  const std::string side = call.text("side");
  if (side != "left" && side != "right") call.reject("side", R"("left" or "right")");
  const Value both[] = {call["a"], call["v"]};
  const Typing typing = Typing::of(call.builder, both);
  DType dtype = typing.common();
  // Numbers are compared by their true values.
  const bool are_alike =
      Typing::of(call.builder, both[0]).strong == dtype && Typing::of(call.builder, both[1]).strong == dtype;
  const bool plain_take_floats = typing.weak && typing.strong == dtype && is_float(dtype);
  if (!are_alike && !plain_take_floats && dtype != DType::Bytes)
    dtype = is_float(dtype) ? DType::Float64 : DType::Int64;
  return Symbol{call.builder.emit<SearchSorted>(
      {vector_argument(call, "a", call.tensor("a", dtype)), call.tensor("v", dtype)}, side == "right")};
}

Value accumulate(BuiltinCall& call) {
  const TensorType type = call.builder.type(call.tensor("x"));
  if (type.dtype == DType::Bytes) call.reject("x", "numbers");
  const DType dtype = is_float(type.dtype) ? type.dtype : DType::Int64;
  const ValueId totals =
      call.builder.emit<Accumulate>({call.tensor("x", computed_as(dtype))}, call.flag("multiplies"),
                                    axis_argument(call, "axis", type.shape.rank()));
  return Symbol{cast(call.builder, Symbol{totals}, dtype)};
}

Value bincount(BuiltinCall& call) {
  std::vector<ValueId> inputs{vector_argument(call, "x", integers_argument(call, "x")),
                              count_argument(call, "minlength")};
  if (!call["weights"].is_none())
    inputs.push_back(vector_argument(call, "weights", call.tensor("weights", DType::Float64)));
  return Symbol{call.builder.emit<Bincount>(std::move(inputs))};
}

}  // namespace

void add_array_builtins(BuiltinList& list) {
  list.add("searchsorted", R"(a, v, side="left")",
           "Where each of `v` belongs in the sorted vector `a`: before its equals, or with `\"right\"` after "
           "them.",
           searchsorted);
  list.add("bincount", "x, weights=None, minlength=0",
           "How often each integer from 0 up occurs in a vector, or its total weight. The length is `?`.",
           bincount);
  list.add("_sort", "x, positions", "Along the last axis.", [](BuiltinCall& call) {
    return Symbol{call.builder.emit<Sort>({call.tensor("x")}, call.flag("positions"))};
  });
  list.add("_accumulate", "x, axis, multiplies", "Running sums or products.", accumulate);
}

}  // namespace headrace::fn
