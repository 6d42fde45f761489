#include "core/random.h"

#include <xxhash.h>

namespace headrace {

RandomKey RandomKey::derive(uint64_t label) const {
  // The last index is reserved for deriving keys, so that no draw equals a derived key.
  const auto x = block(label, ~uint64_t{0});
  return RandomKey(uint64_t{x[0]} << 32 | x[1]);
}

RandomKey RandomKey::derive(std::string_view label) const {
  return derive(XXH3_64bits(label.data(), label.size()));
}

}  // namespace headrace
