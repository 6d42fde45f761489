#pragma once

#include "core/chunk.h"

namespace headrace {

// What a stored chunk takes beyond its values. For tiny elements that come one at a time, it is nearly all.
int64_t overhead_bytes(const Chunk& chunk);

// The same elements, holding no more than their size. A value may be a small view that keeps a large buffer
// alive, or have an allocation several times its size, so those are copied into one buffer a column.
Chunk compacted(Chunk chunk);

}  // namespace headrace
