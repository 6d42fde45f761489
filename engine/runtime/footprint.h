#pragma once

#include "core/chunk.h"

namespace headrace {

// What a stored chunk takes beyond its values. For tiny elements that come one at a time, it is nearly all.
inline int64_t overhead_bytes(const Chunk& chunk) {
  constexpr int64_t kPerAllocation = 192;  // a Buffer, its padding and the allocator's headers
  int64_t bytes = sizeof(Chunk) + kPerAllocation;
  for (const Column& column : chunk.columns) {
    bytes += std::ssize(column.tensors()) * (int64_t{sizeof(Column)} + kPerAllocation);
  }
  return bytes;
}

}  // namespace headrace
