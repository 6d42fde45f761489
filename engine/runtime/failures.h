#pragma once

#include "core/chunk.h"

namespace headrace {

// A failure with no origin, such as a whole file's, stands for an unknown number of elements. A stage that
// leaves elements out by position must not take it for one of them.

inline bool stands_for_many(const Chunk& chunk) { return chunk.failed() && chunk.origins.name(0).empty(); }

inline Chunk as_many(const Chunk& failure) { return Chunk::failure(*failure.error); }

// For a chunk that is about to be left out.
inline void throw_if_many_failed(const Chunk& chunk) {
  if (stands_for_many(chunk)) throw Error(*chunk.error);
}

}  // namespace headrace
