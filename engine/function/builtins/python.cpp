// Python's own built-ins, as far as functions over tensors use them.
#include "function/builtins/arguments.h"
#include "function/trace/formatting.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

using Kind = Collection::Kind;

Value plain_number(BuiltinCall& call, DType dtype) {
  Builder& builder = call.builder;
  Value x = call["x"];
  if (is_json(x)) x = call_builtin(call, "_parsed", {x, std::string(name_of(dtype))});
  if (Typing::of(builder, x).common() == DType::Bytes) {
    x = call_builtin(call, "to_number", {x, std::string(name_of(dtype))});
  }
  if (shape_of(builder, x).rank() > 0)
    call.reject("x", dtype == DType::Int64 ? "one value (int64 casts a tensor)"
                                           : "one value (float32 casts a tensor)");
  if (!x.number()) return Symbol{cast(builder, x, dtype), true};
  const Tensor value = literal_tensor(builder, x, dtype);
  return dtype == DType::Int64 ? Value(value.values<int64_t>()[0]) : Value(value.values<double>()[0]);
}

Value range(BuiltinCall& call) {
  const bool lone = call["stop"].is_none();
  std::vector<Value> bounds{lone ? Value(int64_t{0}) : call["start"], lone ? call["start"] : call["stop"],
                            call["step"]};
  for (Value& bound : bounds) {
    std::vector<ValueId> computed;
    to_setting(call.builder, bound, computed, "range: each bound");
    if (!computed.empty()) bound = Symbol{computed[0], true};
  }
  if (bounds[2].integer() == 0) fail("range: step cannot be zero.");
  return make_collection(Kind::Range, std::move(bounds));
}

// What a loop runs over: a text's characters, the items of JSON, or else the value itself.
Value iterable(const BuiltinCall& call, const Value& x) {
  const auto* symbol = x.get<Symbol>();
  const bool is_text = x.get<std::string>() != nullptr ||
                       (symbol != nullptr && call.builder.type(symbol->id) == TensorType{DType::Bytes, {}});
  return !is_text ? x : call_builtin(call, is_json(x) ? "_json_items" : "_characters", {x});
}

Value length(BuiltinCall& call) {
  const Value& x = call["x"];
  if (!is_json(x) || shape_of(call.builder, x).rank() > 0) return length_of(call.builder, x);
  return call_builtin(call, "int", {call_builtin(call, "_json_length", {x})});
}

Value list_of(BuiltinCall& call) {
  const Value x = iterable(call, call["x"]);
  if (length_of(call.builder, x).integer()) return make_list(items_of(call.builder, x));
  if (const auto* symbol = x.get<Symbol>())
    return Symbol{.id = symbol->id, .list = true, .json = symbol->json};
  return call_builtin(call, "_listed", {x});
}

Value zip(BuiltinCall& call) {
  if (call["sources"].sequence()->empty()) fail("zip needs something to run over.");
  std::vector<Value> sources = *call["sources"].sequence();
  for (Value& source : sources) source = iterable(call, source);
  return make_collection(Kind::Zip, std::move(sources));
}

Value reversed(BuiltinCall& call) {
  Builder& builder = call.builder;
  const Value& x = call["x"];
  const Collection* range = x.collection(Kind::Range);
  if (range == nullptr) return subscript(builder, x, make_slice({}, {}, int64_t{-1}));
  const Value back = unary(builder, Scalar::Negate, range->items[2]);
  const Value last = item_at(builder, x, binary(builder, "-", length_of(builder, x), int64_t{1}));
  return make_collection(Kind::Range, {last, binary(builder, "+", range->items[0], back), back});
}

Value text_of(BuiltinCall& call) {
  TextBuilder text(call.builder);
  text.add(call["x"]);
  return text.finish();
}

}  // namespace

void add_python_builtins(BuiltinList& list) {
  list.add("len", "x", "The size of the first axis, the items of a list or dict, or the bytes of a text.",
           length);
  list.add("range", "start, stop=None, step=1", "Integers to loop over. The bounds may depend on the data.",
           range);

  list.add("zip", "*sources", "Tuples with an item from each, to loop over.", zip);
  list.add("reversed", "x", "A range, list or tensor backwards.", reversed);
  list.add("list", "x", "The items of a range, a tensor or a dict, or the characters of a text.", list_of);
  list.add("tuple", "x", "The items of something whose length is known while tracing.",
           [](BuiltinCall& call) { return make_tuple(items_of(call.builder, iterable(call, call["x"]))); });
  list.add("_iterable", "x", "What a loop over `x` runs over.",
           [](BuiltinCall& call) { return iterable(call, call["x"]); });
  list.add("int", "x", "A scalar or text as a plain integer, truncated.",
           [](BuiltinCall& call) { return plain_number(call, DType::Int64); });
  list.add("float", "x", "A scalar or text as a plain float.",
           [](BuiltinCall& call) { return plain_number(call, DType::Float64); });
  list.add("str", "x", "The text that `print` shows.", text_of);
}

}  // namespace headrace::fn
