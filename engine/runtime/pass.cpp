#include "runtime/pass.h"

#include "core/digest.h"

namespace headrace {

Pass Pass::turn(std::string_view node, int64_t number) const {
  if (number == 0) return *this;
  return {item_path, turn_path.derive(node).derive(static_cast<uint64_t>(number)), item};
}

// An item is known by its values and its record, so that its caches are found again after a reshuffle.
Pass Pass::branch(std::string_view node, Chunk element, int64_t position) const {
  const int64_t record = element.origins.record(0);
  Pass inner = turn(node, position - record);
  inner.item_path = item_path.derive(node).derive(digest(element, 0)).derive(static_cast<uint64_t>(record));
  inner.item = std::make_shared<const Chunk>(std::move(element));
  return inner;
}

RandomKey Pass::key(uint64_t seed, std::string_view node) const {
  return RandomKey(seed).derive(node).derive(item_path.bits()).derive(turn_path.bits());
}

}  // namespace headrace
