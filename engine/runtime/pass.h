#pragma once

#include <memory>

#include "core/chunk.h"
#include "core/random.h"
#include "runtime/resumed_node.h"

namespace headrace {

// Which pass over a node a stream is. Random draws are keyed by it. The first epoch, and the first pass of a
// repeat, leave it as it was, so that adding or bypassing a repeat or a cache does not change those draws.
struct Pass {
  RandomKey item_path;  // the enclosing interleave items, by what they are
  RandomKey turn_path;  // the epoch, the enclosing repeats' passes, and where those items came in their turn
  std::shared_ptr<const Chunk> item;  // the innermost, for ${item.FIELD}

  // A take over an endless input goes on with one pass over it, from epoch to epoch.
  int64_t epochs_into_stream = 0;
  RandomKey stream_path;      // `turn_path`, as it was in the epoch in which that pass began
  bool spans_epochs = false;  // this is that pass, or within it

  std::shared_ptr<const ResumedNodes> resumed;  // may be null

  static Pass of_epoch(int64_t epoch, int64_t streams_began = 0);
  // The `number`th time, from 0, that `node` goes through its input.
  Pass turn(std::string_view node, int64_t number) const;
  // The branch for `element`, which is the `position`th that the interleave `node` has read.
  Pass branch(std::string_view node, Chunk element, int64_t position) const;
  // The pass that gives the same draws every time.
  Pass frozen() const;
  // The pass that is the same in every epoch.
  Pass across_epochs() const;

  RandomKey key(uint64_t seed, std::string_view node) const;
};

}  // namespace headrace
