#pragma once

#include <cstdint>
#include <limits>

namespace headrace {

// The count of an infinite stream. The arithmetic below saturates at it, and takes no negative numbers.
inline constexpr int64_t kEndless = std::numeric_limits<int64_t>::max();

inline int64_t add_counts(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kEndless : sum;
}

inline int64_t multiply_counts(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kEndless : product;
}

}  // namespace headrace
