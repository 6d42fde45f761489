#pragma once

#include "core/data/chunk.h"

namespace headrace {

// The memory that a stored chunk takes beyond its values. It dominates for tiny elements that come one at a
// time.
int64_t overhead_bytes(const Chunk& chunk);

// compacted() copies the values out of any smaller buffer.
inline constexpr size_t kSmallestSharedBuffer = 16 << 10;

// Returns the same elements in as little memory as they need. A value may be a small view that keeps a large
// buffer alive, or have an allocation several times its size, so such values are copied into one buffer a
// column.
Chunk compacted(Chunk chunk);
// As compacted(), for the contents of bytes values alone.
Chunk with_own_contents(Chunk chunk);

}  // namespace headrace
