#pragma once

#include <cstddef>

#include "core/random.h"

namespace headrace::numeric {

// Writes `key.block(position, index)` for `count` indices from `first` on, four words each.
void random_blocks(RandomKey key, uint64_t position, uint64_t first, size_t count, uint32_t* words);

// In (0, 1), so that its logarithm is finite.
inline double open_unit(uint32_t bits) { return (bits + 0.5) * 0x1p-32; }

// Box and Muller's method.
double standard_normal(uint32_t radius_bits, uint32_t angle_bits);
// The same for `count` pairs of words, rounded to float.
void standard_normals(const uint32_t* words, size_t count, float* out);

}  // namespace headrace::numeric
