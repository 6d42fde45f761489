#include <algorithm>

#include "function/builtins/arguments.h"
#include "function/ops/index.h"
#include "function/ops/layout.h"
#include "function/ops/roll.h"
#include "function/trace/indexing.h"
#include "function/trace/join.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

int rank_of(const Builder& builder, ValueId tensor) { return builder.type(tensor).shape.rank(); }

Value reshape(BuiltinCall& call) {
  std::vector<ValueId> inputs{call.tensor("x")};
  std::vector<Setting> sizes = sizes_argument(call, "shape", inputs);
  return Symbol{call.builder.emit<Reshape>(std::move(inputs), std::move(sizes))};
}

Value transpose(BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  const int rank = rank_of(call.builder, x);
  if (axes_argument(call, "axes", rank) != all_axes(rank))
    call.reject("axes", fmt::format("each of the {} axes once", rank));
  Shape order;
  if (call["axes"].is_none()) {
    for (int axis = rank - 1; axis >= 0; --axis) order.push_back(axis);
  } else {
    for (const int64_t axis : call.integers("axes")) order.push_back(axis < 0 ? axis + rank : axis);
  }
  return Symbol{call.builder.emit<Transpose>({x}, order)};
}

Value flip(BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  std::vector<IndexItem> items(rank_of(call.builder, x));
  const unsigned axes = axes_argument(call, "axis", static_cast<int>(items.size()));
  for (size_t axis = 0; axis < items.size(); ++axis) {
    if ((axes >> axis & 1U) != 0) items[axis].step = Setting::fixed(-1);
  }
  return Symbol{call.builder.emit<Index>({x}, std::move(items), false)};
}

Value roll(BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  integers_argument(call, "shift");
  const ValueId shift = scalar_argument(call, "shift", DType::Int64);
  return Symbol{call.builder.emit<Roll>({x, shift}, axis_argument(call, "axis", rank_of(call.builder, x)))};
}

Value joined(BuiltinCall& call, bool new_axis) {
  Builder& builder = call.builder;
  const Value& given = call["tensors"];
  if (const auto* rows = given.get<Symbol>(); rows != nullptr && new_axis && call.integer("axis") == 0) {
    length_of(builder, given);
    return Symbol{rows->id};  // a list that a loop has built is stacked already
  }
  const std::vector<Value> items = items_of(builder, given);
  if (items.empty()) call.reject("tensors", "at least one tensor");
  const DType dtype = Typing::of(builder, items).common();
  if (new_axis) shape_of(builder, make_list(items));
  const int axis = axis_argument(call, "axis", shape_of(builder, items[0]).rank() + (new_axis ? 1 : 0));
  std::vector<ValueId> parts;
  for (const Value& item : items) {
    const ValueId part = adopt(builder, item, dtype);
    parts.push_back(new_axis ? builder.emit<InsertAxis>({part}, axis) : part);
  }
  return Symbol{builder.emit<Concatenate>(std::move(parts), axis)};
}

Value arange(BuiltinCall& call) {
  Builder& builder = call.builder;
  const Value start = call["stop"].is_none() ? Value(int64_t{0}) : call["start"];
  const Value& stop = call[call["stop"].is_none() ? "start" : "stop"];
  const Value& step = call["step"];
  const Value bounds[] = {start, stop, step};
  const DType dtype = Typing::of(builder, bounds).common();
  const bool floats = is_float(dtype);
  std::vector<ValueId> inputs;
  for (const Value& bound : bounds) {
    inputs.push_back(cast(builder, bound, floats ? DType::Float64 : DType::Int64));
    if (rank_of(builder, inputs.back()) > 0)
      fail("arange takes single numbers, not {}.", builder.describe(bound));
  }
  int64_t length = kUnknownSize;
  if (start.number() && stop.number() && step.number()) {
    length = floats ? Arange::length_of(start.number().value_or(0), stop.number().value_or(0),
                                        step.number().value_or(0))
                    : Arange::length_of(start.integer().value_or(0), stop.integer().value_or(0),
                                        step.integer().value_or(0));
  }
  Symbol values{builder.emit<Arange>(std::move(inputs), length)};
  if (floats) values = {cast(builder, values, dtype)};
  return call["dtype"].is_none() ? values : Symbol{cast(builder, values, call.dtype("dtype"))};
}

Value pad_with_constant(BuiltinCall& call) {
  Builder& builder = call.builder;
  const ValueId x = call.tensor("x");
  const DType dtype = builder.type(x).dtype;
  const Value& value = call["constant_values"];
  const bool empty_text = dtype == DType::Bytes && value.is(int64_t{0});
  std::vector<ValueId> inputs{x, adopt(builder, empty_text ? std::string() : value, dtype)};
  if (rank_of(builder, inputs[1]) > 0) call.reject("constant_values", "one value");
  std::vector<Setting> widths = sizes_argument(call, "widths", inputs, "a width");
  return Symbol{builder.emit<Pad>(std::move(inputs), std::move(widths))};
}

Value checked_width(BuiltinCall& call) {
  std::vector<ValueId> inputs;
  if (to_setting(call.builder, call["x"], inputs, "pad: a width").read({}) >= 0) return call["x"];
  if (inputs.empty()) inputs = {call.tensor("x")};
  return Symbol{call.builder.emit<Require>(inputs, Require::Rule::Width), true};
}

Value gather(BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  std::vector<Value> key(axis_argument(call, "axis", rank_of(call.builder, x)), make_slice());
  key.emplace_back(Symbol{integers_argument(call, "indices")});
  return subscript(call.builder, Symbol{x}, make_tuple(std::move(key)));
}

Value full(BuiltinCall& call) {
  const Value& value = call["value"];
  std::vector<ValueId> inputs{call["dtype"].is_none() ? to_tensor(call.builder, value)
                                                      : adopt(call.builder, value, call.dtype("dtype"))};
  if (rank_of(call.builder, inputs[0]) > 0) call.reject("value", "one value");
  std::vector<Setting> sizes = sizes_argument(call, "shape", inputs);
  return Symbol{call.builder.emit<Fill>(std::move(inputs), std::move(sizes))};
}

Value map_fn(BuiltinCall& call) {
  const ValueId rows = call.tensor("x");
  if (rank_of(call.builder, rows) == 0) call.reject("x", "a tensor with rows");
  return map_rows(call.builder, rows,
                  [&](const Symbol& row) { return call.call_function(call["f"], {row}); });
}

}  // namespace

void add_shape_builtins(BuiltinList& list) {
  list.add("reshape", "x, shape",
           "The same values in another shape. One size may be -1. Literal sizes also settle a `?`.", reshape);
  list.add("transpose", "x, axes=None", "Reorders the axes; by default, reverses them.", transpose);
  list.add("flip", "x, axis=None", "Reverses the values along one axis, a list of them, or all.", flip);

  list.add("stack", "tensors, axis=0", "Joins tensors of one shape along a new axis.",
           [](BuiltinCall& call) { return joined(call, true); });
  list.add("concatenate", "tensors, axis=0", "Joins tensors along an axis that they have.",
           [](BuiltinCall& call) { return joined(call, false); });
  list.add("gather", "x, indices, axis=0",
           "The entries of `x` at these positions along an axis. One out of range is an error.", gather);
  list.add("full", "shape, value, dtype=None", "A tensor of one value.", full);

  list.add("arange", "start, stop=None, step=1, dtype=None",
           "Counts from `start` to below `stop`; `arange(n)` counts from 0.", arange);
  list.add("map_fn", "f, x",
           "Applies `f` to each row of `x` and stacks the results. Many rows run at once, in tiles. `f` may "
           "return a tuple or dict.",
           map_fn);

  list.add("_pad", "x, widths, constant_values", "`widths` has before and after for each axis in turn.",
           pad_with_constant);
  list.add("_checked_width", "x", "One integer. A negative one fails the element.", checked_width);
  list.add("_roll", "x, shift, axis", "`roll` along one axis.", roll);
  list.add("_insert_axis", "x, axis", "A new axis of size 1, without a copy.", [](BuiltinCall& call) {
    const ValueId x = call.tensor("x");
    return Symbol{
        call.builder.emit<InsertAxis>({x}, axis_argument(call, "axis", rank_of(call.builder, x) + 1))};
  });
  list.add("_checked_classes", "x, n", "`x` as int64. A value outside `range(n)` fails the element.",
           [](BuiltinCall& call) {
             return Symbol{call.builder.emit<Require>(
                 {integers_argument(call, "x"), count_argument(call, "n")}, Require::Rule::Class)};
           });
}

}  // namespace headrace::fn
