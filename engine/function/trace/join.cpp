#include "function/trace/join.h"

#include <algorithm>

#include "core/text.h"
#include "function/ops/layout.h"
#include "function/trace/conversion.h"

namespace headrace::fn {
namespace {

bool is_empty_list(const Value& value) { return value.sequence() != nullptr && value.sequence()->empty(); }

bool is_data(const Value& value) {
  return value.number() || value.get<std::string>() != nullptr || value.get<Symbol>() != nullptr ||
         value.sequence() != nullptr;
}

[[noreturn]] void fail_to_join(const Builder& builder, const Value& a, const Value& b,
                               std::string_view reason) {
  fail("it is {} on one path and {} on another{}.", builder.describe(a), builder.describe(b), reason);
}

Value join_tensors(Builder& builder, const Value& a, const Value& b) {
  if (!is_data(a) || !is_data(b)) fail_to_join(builder, a, b, "");
  const bool a_empty = is_empty_list(a);
  const bool b_empty = is_empty_list(b);
  if (!a_empty && !b_empty &&
      (Typing::of(builder, a).common() == DType::Bytes) !=
          (Typing::of(builder, b).common() == DType::Bytes)) {
    fail_to_join(builder, a, b, "");
  }
  const Value both[] = {a, b};
  const Typing typing = Typing::of(builder, both);
  const bool plain = is_plain_number(a) && is_plain_number(b);
  const DType dtype = plain ? typing.weak.value_or(DType::Int64) : typing.common();
  require_literals_fit(a, dtype);
  require_literals_fit(b, dtype);

  Shape shape = shape_of(builder, a_empty ? b : a);
  Shape other = shape_of(builder, b_empty ? a : b);
  if (shape.rank() != other.rank() || ((a_empty || b_empty) && shape.rank() == 0)) {
    fail_to_join(builder, a, b, ", and the ranks must be equal");
  }
  if (a_empty || b_empty) other[0] = 0;  // an empty list has whatever rows the other has
  shape.loosen(other);
  const auto in_both = [&](bool Symbol::*flag) {
    const auto has = [&](const Value& value) {
      return is_empty_list(value) || (value.get<Symbol>() != nullptr && value.get<Symbol>()->*flag);
    };
    return has(a) && has(b);
  };
  return Symbol{builder.add_value({dtype, shape}), plain, is_list(a) && is_list(b),
                in_both(&Symbol::of_python), in_both(&Symbol::json)};
}

// The item of `other` that goes with item `index` of `collection`; null for a key that it lacks.
const Value* counterpart(const Collection& collection, size_t index, const Collection& other) {
  const bool same_place = collection.keys.empty() || collection.keys[index] == other.keys[index];
  return same_place ? &other.items[index] : other.find(collection.keys[index]);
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
  require_rank(type.shape.rank() + 1);
  outputs.push_back(builder.add_value({type.dtype, type.shape.with_leading(rows)}));
  return Symbol{outputs.back()};
}

}  // namespace

Value join(Builder& builder, const Value& a, const Value& b) {
  if (a.is(b)) return a;
  builder.spend(1);
  const Collection* left = a.collection();
  const Collection* right = b.collection();
  if (left == nullptr || right == nullptr) return join_tensors(builder, a, b);

  const bool sequences = a.sequence() != nullptr && b.sequence() != nullptr;
  const bool same_length = left->items.size() == right->items.size();
  constexpr size_t kLongestKeptApart = 64;
  if (sequences &&
      (!same_length || (left->items.size() > kLongestKeptApart && is_literal(a) && is_literal(b)))) {
    return join_tensors(builder, a, b);
  }
  const auto fail_on_fields = [&] {
    if (a.dict() == nullptr || b.dict() == nullptr) fail_to_join(builder, a, b, "");
    fail("it has the fields {} on one path and {} on another.", headrace::join(left->keys, ", "),
         headrace::join(right->keys, ", "));
  };
  if (!same_length || (!sequences && left->kind != right->kind)) fail_on_fields();
  std::vector<Value> items;
  for (size_t i = 0; i < left->items.size(); ++i) {
    const Value* other = counterpart(*left, i, *right);
    if (other == nullptr) fail_on_fields();
    try {
      items.push_back(join(builder, left->items[i], *other));
    } catch (Error& error) {
      if (!left->keys.empty())
        error.problem.message = fmt::format("as for its field {}, {}", left->keys[i], error.problem.message);
      throw;
    }
  }
  return make_collection(left->kind, std::move(items), left->keys);
}

Value renew(Builder& builder, const Value& value, ValueId first) {
  if (const auto* symbol = value.get<Symbol>(); symbol != nullptr && symbol->id >= first) {
    return symbol->with_id(builder.add_value(builder.type(symbol->id)));
  }
  if (const auto* closure = value.get<ClosurePtr>(); closure != nullptr && (*closure)->created_at >= first) {
    fail("it is a function made inside a branch or loop that depends on the data. Define it before that.");
  }
  const Collection* collection = value.collection();
  if (collection == nullptr) return value;
  builder.spend(std::ssize(collection->items) / 4);
  std::vector<Value> items;
  items.reserve(collection->items.size());
  for (const Value& item : collection->items) items.push_back(renew(builder, item, first));
  return make_collection(collection->kind, std::move(items), collection->keys);
}

bool same_pattern(const Builder& builder, const Value& a, const Value& b, ValueId first) {
  if (a.is(b)) return true;
  const auto* x = a.get<Symbol>();
  const auto* y = b.get<Symbol>();
  if (x != nullptr && y != nullptr) {
    return x->id >= first && y->id >= first && x->with_id(y->id) == *y &&
           builder.type(x->id) == builder.type(y->id);
  }
  if (a.collection() == nullptr || b.collection() == nullptr) return false;
  const std::vector<Value>& left = a.collection()->items;
  const std::vector<Value>& right = b.collection()->items;
  return std::equal(
      left.begin(), left.end(), right.begin(), right.end(),
      [&](const Value& one, const Value& other) { return same_pattern(builder, one, other, first); });
}

Value map_rows(Builder& builder, ValueId rows, const std::function<Value(const Symbol& row)>& body,
               bool shares_draws) {
  Node node{.kind = NodeKind::MapRows, .inputs = {rows}, .shares_draws = shares_draws};
  const TensorType type = builder.type(rows);
  const ValueId row = builder.add_value({type.dtype, type.shape.without_leading()});
  if (builder.from_video.contains(rows)) builder.from_video.insert(row);
  const TextPosition position = builder.position;
  builder.open_region({.parameters = {row}});
  std::vector<ValueId> results;
  Value stacked = stacked_outputs(builder, body(Symbol{row}), type.shape[0], results, node.outputs);
  node.regions.push_back(builder.close_region());
  node.regions[0].results = std::move(results);
  builder.position = position;
  builder.add_node(std::move(node));
  return stacked;
}

void append_symbols(const Value& pattern, ValueId first, std::vector<ValueId>& symbols) {
  if (const auto* symbol = pattern.get<Symbol>(); symbol != nullptr && symbol->id >= first)
    symbols.push_back(symbol->id);
  if (const Collection* collection = pattern.collection()) {
    for (const Value& item : collection->items) append_symbols(item, first, symbols);
  }
}

void append_matching(Builder& builder, const Value& pattern, const Value* value, ValueId first,
                     std::vector<ValueId>& matching) {
  if (const auto* symbol = pattern.get<Symbol>(); symbol != nullptr && symbol->id >= first) {
    const TensorType type = builder.type(symbol->id);
    const bool absent = value == nullptr || is_empty_list(*value);
    matching.push_back(absent ? builder.emit<Placeholder>({}, type) : adopt(builder, *value, type.dtype));
  }
  if (const Collection* collection = pattern.collection()) {
    for (size_t i = 0; i < collection->items.size(); ++i) {
      const Value* item = value != nullptr ? counterpart(*collection, i, *value->collection()) : nullptr;
      append_matching(builder, collection->items[i], item, first, matching);
    }
  }
}

}  // namespace headrace::fn
