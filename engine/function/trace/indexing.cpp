#include "function/trace/indexing.h"

#include <algorithm>

#include "core/text.h"
#include "function/ops/index.h"
#include "function/ops/text.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

Setting slice_bound(Builder& builder, const Value& value, std::vector<ValueId>& inputs) {
  return value.is_none() ? Setting{} : to_setting(builder, value, inputs, "a slice's bound");
}

// Turns what stands between the brackets into an Index operation's items and inputs.
class IndexPlan {
 public:
  IndexPlan(Builder& builder, ValueId tensor, const Value& key) : inputs{tensor}, builder_(builder) {
    const std::vector<Value> entries =
        key.collection(CollectionKind::Tuple) != nullptr ? *key.sequence() : std::vector{key};
    const TensorType type = builder.type(tensor);
    int named = 0;
    for (const Value& entry : entries) named += axes_taken(entry);
    if (named > type.shape.rank()) {
      fail("too many indices: {} has {}, but got {}.", to_string(type),
           count_of(type.shape.rank(), "axis", "axes"), named);
    }
    int unnamed = type.shape.rank() - named;
    bool seen_ellipsis = false;
    bool seen_pick = false;
    bool gap = false;
    for (const Value& entry : entries) {
      const bool picks = is_pick(entry);
      picks_first |= picks && gap;
      seen_pick |= picks;
      gap = seen_pick && !picks;
      if (entry.get<Ellipsis>() != nullptr) {
        if (std::exchange(seen_ellipsis, true)) fail("an index can have only one `...`.");
        axis_ += unnamed;
        items.resize(items.size() + std::exchange(unnamed, 0));
      } else {
        add(entry);
      }
    }
    items.resize(items.size() + unnamed);
  }

  std::vector<IndexItem> items;
  std::vector<ValueId> inputs;
  bool picks_first = false;

 private:
  static bool is_pick(const Value& entry) {
    return !entry.is_none() && entry.get<Ellipsis>() == nullptr &&
           entry.collection(CollectionKind::Slice) == nullptr;
  }
  bool is_mask(const Value& entry) const {
    return is_pick(entry) && Typing::of(builder_, entry).common() == DType::Bool;
  }

  int axes_taken(const Value& entry) const {
    if (is_mask(entry)) return shape_of(builder_, entry).rank();
    return entry.is_none() || entry.get<Ellipsis>() != nullptr ? 0 : 1;
  }

  void pick(ValueId positions) {
    inputs.push_back(positions);
    items.push_back({IndexItem::Kind::Pick, {Setting::Kind::Input, std::ssize(inputs) - 1}});
  }

  void add(const Value& entry) {
    if (entry.is_none()) {
      items.push_back({IndexItem::Kind::NewAxis});
    } else if (const Collection* slice = entry.collection(CollectionKind::Slice)) {
      const auto bound = [&](size_t part) { return slice_bound(builder_, slice->items[part], inputs); };
      items.push_back({IndexItem::Kind::Slice, bound(0), bound(1), bound(2)});
    } else if (const auto* position = entry.get<int64_t>()) {
      items.push_back({IndexItem::Kind::Pick, Setting::fixed(*position)});
    } else if (is_mask(entry)) {
      const ValueId mask = to_tensor(builder_, entry);
      const int rank = builder_.type(mask).shape.rank();
      if (rank == 0) fail("one bool is not an index. Convert it with int(x), or use a mask with an axis.");
      for (int each = 0; each < rank; ++each)
        pick(builder_.emit<TruePositions>({mask, inputs[0]}, axis_, each));
    } else {
      const Typing typing = Typing::of(builder_, entry);
      if ((typing.strong || typing.weak) && !is_integer(typing.common())) {
        fail("an index must be integers, a slice or a mask, not {}.", builder_.describe(entry));
      }
      pick(cast(builder_, entry, DType::Int64));
    }
    axis_ += axes_taken(entry);
  }

  Builder& builder_;
  int axis_ = 0;
};

const std::string& dict_key(const Builder& builder, const Value& key) {
  if (const auto* text = key.get<std::string>()) return *text;
  fail("a dict's key must be text that does not depend on the data, not {}. To translate values, use lookup.",
       builder.describe(key));
}

std::optional<SliceRange> literal_slice(const Value& key, int64_t size) {
  const Collection* slice = key.collection(CollectionKind::Slice);
  const auto is_bound = [](const Value& bound) { return bound.is_none() || bound.integer(); };
  if (slice == nullptr || !std::all_of(slice->items.begin(), slice->items.end(), is_bound))
    return std::nullopt;
  return resolve_slice(slice->items[0].integer(), slice->items[1].integer(),
                       slice->items[2].integer().value_or(1), size);
}

// Returns nothing unless the key is a literal within range. Any other key is checked when the function runs.
std::optional<int64_t> literal_position(const Value& key, int64_t size) {
  const std::optional<int64_t> position = key.integer();
  if (!position || *position < -size || *position >= size) return std::nullopt;
  return *position < 0 ? *position + size : *position;
}

bool is_text(const Builder& builder, const Value& value) {
  const auto* symbol = value.get<Symbol>();
  return value.get<std::string>() != nullptr ||
         (symbol != nullptr && builder.type(symbol->id) == TensorType{DType::Bytes, {}});
}

Value slice_text(Builder& builder, const Value& text, const Value& key) {
  const Collection* slice = key.collection(CollectionKind::Slice);
  if (slice == nullptr || !slice->items[2].is_none()) {
    fail("text only takes a slice without a step, as in line[:3]. Use split, or utf8_bytes for its bytes.");
  }
  if (const auto* literal = text.get<std::string>()) {
    if (const auto range = literal_slice(key, std::ssize(*literal)))
      return literal->substr(range->first, range->count);
  }
  std::vector<ValueId> inputs{to_tensor(builder, text)};

  const Setting start = slice_bound(builder, slice->items[0], inputs);
  const Setting stop = slice_bound(builder, slice->items[1], inputs);
  return Symbol{builder.emit<SliceText>(std::move(inputs), start, stop)};
}

// A list indexed by the data is a tensor for the purpose, but a list of plain numbers still gives one.
Value pick_from_list(Builder& builder, const Value& list, const Value& key) {
  const std::vector<Value>& items = *list.sequence();
  const bool plain = !items.empty() && std::all_of(items.begin(), items.end(), is_plain_number);
  const Typing typing = Typing::of(builder, list);
  const ValueId table = adopt(builder, list, plain ? typing.weak.value_or(DType::Int64) : typing.common());
  const auto* symbol = key.get<Symbol>();
  const bool is_flag = symbol != nullptr && builder.type(symbol->id) == TensorType{DType::Bool, {}};
  const ValueId part =
      subscript(builder, Symbol{table}, is_flag ? Symbol{cast(builder, key, DType::Int64)} : key)
          .get<Symbol>()
          ->id;
  if (builder.type(part).shape.rank() == 0) return Symbol{part, plain};
  if (!items.empty() && std::ranges::all_of(items, is_list))
    return Symbol{
        .id = cast(builder, Symbol{part}, typing.common()), .list = true, .of_python = is_literal(list)};
  return Symbol{.id = cast(builder, Symbol{part}, typing.common()),
                .list = key.collection(CollectionKind::Slice) != nullptr};
}

}  // namespace

Value as_python(Builder& builder, ValueId tensor) {
  const TensorType type = builder.type(tensor);
  const bool is_number = is_integer(type.dtype) || is_float(type.dtype);
  if (is_number) tensor = cast(builder, Symbol{tensor}, is_float(type.dtype) ? DType::Float64 : DType::Int64);
  if (type.shape.rank() == 0) return Symbol{tensor, is_number};
  return Symbol{.id = tensor, .list = true, .of_python = true};
}

Value subscript(Builder& builder, const Value& object, const Value& key) {
  if (const Collection* dict = object.dict()) {
    const std::string& name = dict_key(builder, key);
    builder.spend(std::ssize(dict->keys) / 64);
    if (const Value* found = dict->find(name)) return *found;
    fail("the dict has no {}. {}", in_quotes(name), suggest_name(name, dict->keys));
  }
  if (const auto* items = object.sequence()) {
    if (const auto position = literal_position(key, std::ssize(*items))) return (*items)[*position];
    const std::optional<SliceRange> range = literal_slice(key, std::ssize(*items));
    if (!range) return pick_from_list(builder, object, key);
    builder.spend(range->count / 16);
    std::vector<Value> part;
    part.reserve(range->count);
    for (int64_t i = 0; i < range->count; ++i) part.push_back((*items)[range->first + i * range->step]);
    return make_collection(object.collection()->kind, std::move(part));
  }
  if (is_text(builder, object) && !key.is_none()) return slice_text(builder, object, key);
  const auto* symbol = object.get<Symbol>();
  if (symbol == nullptr) fail("{} cannot be indexed.", builder.describe(object));
  IndexPlan plan(builder, to_tensor(builder, object), key);
  const ValueId part = builder.emit<Index>(std::move(plan.inputs), std::move(plan.items), plan.picks_first);
  if (symbol->of_python) return as_python(builder, part);
  return Symbol{.id = part,
                .list = symbol->list && key.collection(CollectionKind::Slice) != nullptr,
                .json = symbol->json};
}

Value with_part(Builder& builder, const Value& object, const Value& key, const Value& value) {
  if (const Collection* collection = object.collection()) builder.spend(std::ssize(collection->items) / 16);
  if (object.dict() != nullptr) {
    DictBuilder dict;
    dict.spread(builder, object);
    dict.set(builder, key, value);
    return dict.finish();
  }
  if (const auto* items = object.sequence()) {
    if (const auto position = literal_position(key, std::ssize(*items))) {
      std::vector<Value> changed = *items;
      changed[*position] = value;
      return make_collection(object.collection()->kind, std::move(changed));
    }
    // A list has no type of its own for the value to be cast to.
    const Value both[] = {object, value};
    return with_part(builder,
                     Symbol{.id = adopt(builder, object, Typing::of(builder, both).common()), .list = true},
                     key, value);
  }
  const auto* symbol = object.get<Symbol>();
  if (symbol == nullptr || symbol->weak) fail("cannot assign to a part of {}.", builder.describe(object));
  const TensorType type = builder.type(symbol->id);
  if (symbol->list && type.dtype != DType::Bytes) {
    const Value both[] = {object, value};
    if (const DType common = Typing::of(builder, both).common(); common != type.dtype)
      return with_part(builder, Symbol{.id = cast(builder, object, common), .list = true}, key, value);
  }
  const ValueId replacement =
      type.dtype == DType::Bool ? cast(builder, value, type.dtype) : adopt(builder, value, type.dtype);

  // x[x < 0] = 0 needs no positions.
  const auto* mask = key.get<Symbol>();
  if (mask != nullptr && type.shape.is_known() &&
      builder.type(mask->id) == TensorType{DType::Bool, type.shape} &&
      builder.type(replacement).shape.rank() == 0) {
    return where(builder, key, Symbol{replacement}, object);
  }
  IndexPlan plan(builder, symbol->id, key);
  plan.inputs.push_back(replacement);
  return Symbol{.id = builder.emit<Assign>(std::move(plan.inputs), std::move(plan.items), plan.picks_first),
                .list = symbol->list};
}

Value length_of(Builder& builder, const Value& value) {
  if (value.sequence() != nullptr || value.dict() != nullptr) return std::ssize(value.collection()->items);
  if (const Collection* range = value.collection(CollectionKind::Range)) {
    const Value backwards = arithmetic(builder, Scalar::Subtract, range->items[0], range->items[1]);
    const Value count =
        unary(builder, Scalar::Negate, arithmetic(builder, Scalar::FloorDivide, backwards, range->items[2]));
    return arithmetic(builder, Scalar::Maximum, count, int64_t{0});
  }
  if (const Collection* zip = value.collection(CollectionKind::Zip)) {
    Value shortest = length_of(builder, zip->items[0]);
    for (size_t i = 1; i < zip->items.size(); ++i) {
      shortest = arithmetic(builder, Scalar::Minimum, shortest, length_of(builder, zip->items[i]));
    }
    return shortest;
  }
  if (const auto* text = value.get<std::string>()) return std::ssize(*text);
  const auto* symbol = value.get<Symbol>();
  if (is_text(builder, value)) {
    const auto body =
        TextFunction::each([](const TextArguments& texts) -> int64_t { return std::ssize(texts[0]); });
    return Symbol{builder.emit<TextFunction>({symbol->id}, TextFunction::Kind::Length, DType::Int64, body),
                  true};
  }
  if (symbol == nullptr || builder.type(symbol->id).shape.rank() == 0)
    fail("{} has no length.", builder.describe(value));
  return size_along(builder, symbol->id, 0);
}

Value item_at(Builder& builder, const Value& source, const Value& index) {
  if (const Collection* range = source.collection(CollectionKind::Range)) {
    return binary(builder, "+", range->items[0], binary(builder, "*", index, range->items[2]));
  }
  if (const Collection* zip = source.collection(CollectionKind::Zip)) {
    std::vector<Value> items;
    items.reserve(zip->items.size());
    for (const Value& part : zip->items) items.push_back(item_at(builder, part, index));
    return make_tuple(std::move(items));
  }
  if (const Collection* dict = source.dict()) return dict->keys[index.integer().value_or(0)];
  return subscript(builder, source, index);
}

std::vector<Value> items_of(Builder& builder, const Value& source) {
  const std::optional<int64_t> length = length_of(builder, source).integer();
  if (!length) {
    fail("the length of {} is not known while tracing. Use map_fn or a for loop.", builder.describe(source));
  }
  require_weight(*length);
  builder.spend(*length / 4);
  std::vector<Value> items;
  items.reserve(*length);
  for (int64_t i = 0; i < *length; ++i) items.push_back(item_at(builder, source, i));
  return items;
}

bool needs_literal_index(const Value& source) {
  if (const Collection* zip = source.collection(CollectionKind::Zip)) {
    return std::any_of(zip->items.begin(), zip->items.end(), needs_literal_index);
  }
  const auto* items = source.sequence();
  return source.dict() != nullptr ||
         (items != nullptr && !std::all_of(items->begin(), items->end(), is_plain_number));
}

Value make_slice(Value start, Value stop, Value step) {
  return make_collection(CollectionKind::Slice, {std::move(start), std::move(stop), std::move(step)});
}

void DictBuilder::set(const Builder& builder, const Value& key, Value value) {
  const std::string& name = dict_key(builder, key);
  const size_t place = places_.try_emplace(name, keys_.size()).first->second;
  if (place == keys_.size()) {
    keys_.push_back(name);
    items_.emplace_back();
  }
  items_[place] = std::move(value);
}

void DictBuilder::spread(const Builder& builder, const Value& dict) {
  const Collection* other = dict.dict();
  if (other == nullptr) fail("** spreads a dict, not {}.", builder.describe(dict));
  for (size_t i = 0; i < other->keys.size(); ++i) set(builder, other->keys[i], other->items[i]);
}

}  // namespace headrace::fn
