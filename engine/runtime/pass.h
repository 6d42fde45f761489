#pragma once

#include <memory>

#include "core/chunk.h"
#include "core/random.h"

namespace headrace {

// Which pass over a node a stream is. Random draws are keyed by it. The first epoch, and the first pass of a
// repeat, leave it as it was, so that adding or bypassing a repeat or a cache does not change those draws.
struct Pass {
  RandomKey item_path;  // the enclosing interleave items, by what they are
  RandomKey turn_path;  // the epoch, the enclosing repeats' passes, and where those items came in their turn
  std::shared_ptr<const Chunk> item;  // the innermost, for ${item.FIELD}

  // The `number`th time, from 0, that `node` goes through its input.
  Pass turn(std::string_view node, int64_t number) const;
  // The branch for `element`, which is the `position`th that the interleave `node` has read.
  Pass branch(std::string_view node, Chunk element, int64_t position) const;
  // The pass that gives the same draws every time.
  Pass frozen() const { return {item_path, {}, item}; }

  RandomKey key(uint64_t seed, std::string_view node) const;
};

}  // namespace headrace
