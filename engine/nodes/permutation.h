#pragma once

#include "core/random.h"
#include "runtime/stream.h"

namespace headrace {

// The `size` elements of an addressable stream in a random order. Each position is computed when it is
// needed, so nothing is stored.
StreamPtr permuted(StreamPtr input, int64_t size, RandomKey key);

}  // namespace headrace
