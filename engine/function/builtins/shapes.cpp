#include <algorithm>

#include "function/builtins/arguments.h"
#include "function/ops/index.h"
#include "function/ops/layout.h"
#include "function/ops/roll.h"
#include "function/trace/indexing.h"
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
  Builder& builder = call.builder;
  const ValueId x = call.tensor("x");
  const int rank = rank_of(builder, x);
  integers_argument(call, "shift");
  const ValueId shift = scalar_argument(call, "shift", DType::Int64);
  if (!call["axis"].is_none())
    return Symbol{builder.emit<Roll>({x, shift}, axis_argument(call, "axis", rank))};

  const ValueId flat = builder.emit<Reshape>({x}, std::vector{Setting::fixed(-1)});
  std::vector<ValueId> inputs{builder.emit<Roll>({flat, shift}, 0)};
  std::vector<Setting> sizes;
  sizes.reserve(rank);
  for (int axis = 0; axis < rank; ++axis)
    sizes.push_back(to_setting(builder, size_along(builder, x, axis), inputs, "a size"));
  return Symbol{builder.emit<Reshape>(std::move(inputs), std::move(sizes))};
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

Value counted(Builder& builder, const Value& start, const Value& stop, const Value& step) {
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
  const Value values = Symbol{builder.emit<Arange>(std::move(inputs), length)};
  return floats ? Symbol{cast(builder, values, dtype)} : values;
}

Value counted(Builder& builder, const Value& stop) { return counted(builder, int64_t{0}, stop, int64_t{1}); }

Value arange(BuiltinCall& call) {
  const bool lone = call["stop"].is_none();
  const Value values = counted(call.builder, lone ? Value(int64_t{0}) : call["start"],
                               lone ? call["start"] : call["stop"], call["step"]);
  return call["dtype"].is_none() ? values : Symbol{cast(call.builder, values, call.dtype("dtype"))};
}

// Before and after for each axis, from any of NumPy's spellings.
std::vector<Value> pad_widths(BuiltinCall& call, int rank) {
  Builder& builder = call.builder;
  const auto spread = [&](const Value& value, size_t count) {
    std::vector<Value> items =
        shape_of(builder, value).rank() == 0 ? std::vector{value} : items_of(builder, value);
    if (items.size() == 1) items.resize(count, Value(items[0]));
    if (items.size() != count)
      call.reject("widths", fmt::format("a number, a pair, or a pair for each of the {} axes", rank));
    return items;
  };
  const Value& given = call["widths"];
  std::vector<Value> widths;
  for (const Value& pair : spread(shape_of(builder, given).rank() < 2 ? make_list({given}) : given, rank)) {
    for (const Value& width : spread(pair, 2)) widths.push_back(width);
  }
  return widths;
}

// The position that each place of a padded axis copies.
Value padded_positions(Builder& builder, const std::string& mode, const Value& size, const Value& before,
                       const Value& after) {
  const auto op = [&](const Value& a, std::string_view sign, const Value& b) {
    return binary(builder, sign, a, b);
  };
  const auto natural = [&](const Value& width) {
    return Symbol{builder.emit<Require>({cast(builder, width, DType::Int64)}, Require::Rule::Width), true};
  };
  const Value one = int64_t{1};
  const Value count = op(op(size, "+", before.integer() >= 0 ? before : natural(before)), "+",
                         after.integer() >= 0 ? after : natural(after));
  const Value places = op(counted(builder, count), "-", before);
  const Value last = op(size, "-", one);
  if (mode == "edge")
    return arithmetic(builder, Scalar::Minimum, arithmetic(builder, Scalar::Maximum, places, int64_t{0}),
                      last);
  const Value half = mode == "reflect" ? last : size;
  const Value period = arithmetic(builder, Scalar::Maximum, mode == "wrap" ? size : op(half, "+", half), one);
  Value phase = op(places, "%", period);
  if (mode == "wrap") return phase;
  return arithmetic(builder, Scalar::Minimum, phase,
                    op(mode == "reflect" ? period : op(period, "-", one), "-", phase));
}

Value pad(BuiltinCall& call) {
  Builder& builder = call.builder;
  const ValueId x = call.tensor("x");
  const TensorType type = builder.type(x);
  const std::vector<Value> widths = pad_widths(call, type.shape.rank());
  const std::string mode = call.text("mode");
  const Value& value = call["constant_values"];
  std::vector<ValueId> inputs{x, type.dtype == DType::Bytes && value.is(int64_t{0})
                                     ? to_tensor(builder, std::string())
                                     : adopt(builder, value, type.dtype)};
  if (rank_of(builder, inputs[1]) > 0) call.reject("constant_values", "one value");
  std::vector<Setting> settings;
  settings.reserve(widths.size());
  for (const Value& width : widths) settings.push_back(to_setting(builder, width, inputs, "pad: a width"));
  if (mode == "constant") return Symbol{builder.emit<Pad>(std::move(inputs), std::move(settings))};

  if (mode != "edge" && mode != "reflect" && mode != "symmetric" && mode != "wrap")
    call.reject("mode", "constant, edge, reflect, symmetric or wrap");
  Value result = Symbol{x};
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    const Value& before = widths[axis * size_t{2}];
    const Value& after = widths[axis * size_t{2} + 1];
    if (before.integer() == 0 && after.integer() == 0) continue;
    result = subscript(
        builder, result,
        key_at_axis(axis, padded_positions(builder, mode, size_along(builder, x, axis), before, after)));
  }
  return result;
}

Value gather(BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  const int axis = axis_argument(call, "axis", rank_of(call.builder, x));
  return subscript(call.builder, Symbol{x}, key_at_axis(axis, Symbol{integers_argument(call, "indices")}));
}

// Compares each value with 0, 1, ... along a new last axis.
Value matches(BuiltinCall& call, ValueId values, const Value& count) {
  Builder& builder = call.builder;
  const Value column = Symbol{builder.emit<InsertAxis>({values}, rank_of(builder, values))};
  return Symbol{cast(builder, compare(builder, "==", column, counted(builder, count)), call.dtype("dtype"))};
}

ValueId count_argument(BuiltinCall& call, std::string_view parameter) {
  if (call[parameter].integer().value_or(0) < 0) call.reject(parameter, "0 or more");
  integers_argument(call, parameter);
  return scalar_argument(call, parameter, DType::Int64);
}

Value one_hot(BuiltinCall& call) {
  const ValueId classes = call.builder.emit<Require>(
      {integers_argument(call, "x"), count_argument(call, "n")}, Require::Rule::Class);
  return matches(call, classes, call["n"]);
}

Value eye(BuiltinCall& call) {
  const std::string_view columns = call["m"].is_none() ? "n" : "m";
  count_argument(call, "n");
  count_argument(call, columns);
  return matches(call, to_tensor(call.builder, counted(call.builder, call["n"])), call[columns]);
}

Value filled(BuiltinCall& call, const Value& value) {
  std::vector<ValueId> inputs{call["dtype"].is_none() ? to_tensor(call.builder, value)
                                                      : adopt(call.builder, value, call.dtype("dtype"))};
  if (rank_of(call.builder, inputs[0]) > 0) call.reject("value", "one value");
  std::vector<Setting> sizes = sizes_argument(call, "shape", inputs);
  return Symbol{call.builder.emit<Fill>(std::move(inputs), std::move(sizes))};
}

// Makes a result of the open region, and an output that stacks it, of each tensor in `value`.
Value stacked_outputs(Builder& builder, const Value& value, int64_t rows, std::vector<ValueId>& results,
                      std::vector<ValueId>& outputs) {
  if (value.is_none()) return value;
  const Collection* collection = value.collection();
  if (value.dict() != nullptr || value.collection(Collection::Kind::Tuple) != nullptr) {
    std::vector<Value> items;
    items.reserve(collection->items.size());
    for (const Value& item : collection->items)
      items.push_back(stacked_outputs(builder, item, rows, results, outputs));
    return make_collection(collection->kind, std::move(items), collection->keys);
  }
  results.push_back(to_tensor(builder, value));
  const TensorType type = builder.type(results.back());
  if (type.shape.rank() >= kMaxElementRank)
    fail("a tensor has too many axes: the limit is {}.", kMaxElementRank);
  outputs.push_back(builder.add_value({type.dtype, type.shape.with_leading(rows)}));
  return Symbol{outputs.back()};
}

Value map_fn(BuiltinCall& call) {
  Builder& builder = call.builder;
  Node node{.kind = NodeKind::MapRows, .inputs = {call.tensor("x")}};
  const TensorType type = builder.type(node.inputs[0]);
  if (type.shape.rank() == 0) call.reject("x", "a tensor with rows");
  const ValueId row = builder.add_value({type.dtype, type.shape.without_leading()});
  builder.open_region({.parameters = {row}});
  std::vector<ValueId> results;
  Value stacked = stacked_outputs(builder, call.call_function(call["f"], {Symbol{row}}), type.shape[0],
                                  results, node.outputs);
  node.regions.push_back(builder.close_region());
  node.regions[0].results = std::move(results);
  builder.add_node(std::move(node));
  return stacked;
}

}  // namespace

void add_shape_builtins(std::vector<Builtin>& list) {
  const auto add = [&](const char* name, const char* parameters, const char* help,
                       std::function<Value(BuiltinCall&)> trace) {
    list.push_back({name, "Shapes", parameters, help, std::move(trace)});
  };
  add("reshape", "x, shape",
      "The same values in another shape. One size may be -1. Literal sizes also settle a `?`.", reshape);
  add("transpose", "x, axes=None", "Reorders the axes; by default, reverses them.", transpose);
  add("flip", "x, axis=None", "Reverses the values along one axis, a list of them, or all.", flip);
  add("roll", "x, shift, axis=None",
      "Moves the values `shift` places along one axis, or through them all. Those that pass the end come "
      "back at the start.",
      roll);
  add("stack", "tensors, axis=0", "Joins tensors of one shape along a new axis.",
      [](BuiltinCall& call) { return joined(call, true); });
  add("concatenate", "tensors, axis=0", "Joins tensors along an axis that they have.",
      [](BuiltinCall& call) { return joined(call, false); });
  add("pad", "x, widths, mode=\"constant\", constant_values=0",
      "`widths` is a number, a `[before, after]` pair, or a pair for each axis. The other modes are `edge`, "
      "`reflect`, `symmetric` and `wrap`.",
      pad);
  add("gather", "x, indices, axis=0",
      "The entries of `x` at these positions along an axis. One out of range is an error.", gather);
  add("one_hot", "x, n, dtype=\"float32\"",
      "Adds a last axis of size `n`, with 1 at each value of `x`. A class out of range is an error.",
      one_hot);
  add("zeros", "shape, dtype=\"float32\"", "A tensor of zeros.",
      [](BuiltinCall& call) { return filled(call, int64_t{0}); });
  add("ones", "shape, dtype=\"float32\"", "A tensor of ones.",
      [](BuiltinCall& call) { return filled(call, int64_t{1}); });
  add("full", "shape, value, dtype=None", "A tensor of one value.",
      [](BuiltinCall& call) { return filled(call, call["value"]); });
  add("eye", "n, m=None, dtype=\"float32\"", "The identity matrix, with `m` columns if that is given.", eye);
  add("arange", "start, stop=None, step=1, dtype=None",
      "Counts from `start` to below `stop`; `arange(n)` counts from 0.", arange);
  add("map_fn", "f, x",
      "Applies `f` to each row of `x` and stacks the results. Many rows run at once, in tiles. `f` may "
      "return a tuple or dict.",
      map_fn);
}

}  // namespace headrace::fn
