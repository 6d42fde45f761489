#pragma once

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace headrace {

// Sixteen bytes of text, which are compared at once.
using Letters [[gnu::vector_size(16)]] = signed char;

inline Letters letters_at(const char* at) {
  Letters letters;
  std::memcpy(&letters, at, sizeof letters);
  return letters;
}

// A bit for each letter of which a comparison is true. The first letter's is the lowest.
inline uint32_t bits_of(Letters matches) {
#ifdef __SSE2__
  return _mm_movemask_epi8(reinterpret_cast<__m128i>(matches));  // NOLINT(portability-simd-intrinsics)
#else
  uint32_t bits = 0;
  for (int at = 0; at < 16; ++at) bits |= (matches[at] & 1U) << at;
  return bits;
#endif
}

}  // namespace headrace
