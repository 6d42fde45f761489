#include "function/trace/value.h"

#include <algorithm>
#include <bit>

#include "core/text.h"

namespace headrace::fn {

std::optional<int64_t> Value::integer() const {
  if (const bool* flag = get<bool>()) return *flag ? 1 : 0;
  if (const auto* whole = get<int64_t>()) return *whole;
  return std::nullopt;
}

std::optional<double> Value::number() const {
  if (const auto* real = get<double>()) return *real;
  if (const std::optional<int64_t> whole = integer()) return static_cast<double>(*whole);
  return std::nullopt;
}

const Collection* Value::collection() const {
  const auto* pointer = get<CollectionPtr>();
  return pointer != nullptr ? pointer->get() : nullptr;
}

const Collection* Value::collection(Collection::Kind kind) const {
  const Collection* found = collection();
  return found != nullptr && found->kind == kind ? found : nullptr;
}

const std::vector<Value>* Value::sequence() const {
  const Collection* found = collection();
  return found != nullptr && found->kind <= Collection::Kind::Tuple ? &found->items : nullptr;
}

const Collection* Value::dict() const { return collection(Collection::Kind::Dict); }

bool Value::is(const Value& other) const {
  if (get<double>() != nullptr && other.get<double>() != nullptr) {  // NaN is itself, and -0.0 is not 0.0
    return std::bit_cast<uint64_t>(*get<double>()) == std::bit_cast<uint64_t>(*other.get<double>());
  }
  return content_ == other.content_;
}

const Value* Collection::find(std::string_view key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

Value make_collection(Collection::Kind kind, std::vector<Value> items, std::vector<std::string> keys) {
  constexpr int kMaxDepth = 64;
  Collection collection{.kind = kind, .items = std::move(items), .keys = std::move(keys), .depth = 1};
  for (const Value& item : collection.items) {
    ++collection.weight;
    if (const auto* text = item.get<std::string>()) collection.weight += std::ssize(*text) / 64;
    if (const Collection* inner = item.collection()) {
      collection.weight += inner->weight;
      collection.depth = std::max(collection.depth, inner->depth + 1);
    }
  }
  require_weight(collection.weight);
  if (collection.depth > kMaxDepth) fail("lists and dicts nest more than {} deep.", kMaxDepth);
  return std::make_shared<const Collection>(std::move(collection));
}

void require_rank(int rank) {
  if (rank > kMaxElementRank) fail("a tensor has too many axes: the limit is {}.", kMaxElementRank);
}

void require_weight(int64_t weight) {
  if (weight > kMaxCollectionWeight) {
    fail("a list or dict holds more than {} values. Use a tensor instead.",
         format_count(kMaxCollectionWeight));
  }
}

}  // namespace headrace::fn
