#pragma once

#include <algorithm>
#include <bit>

#include "core/random.h"

namespace headrace {

// The numbers below `size` in a random order. Each is computed when it is needed, so nothing is stored.
class Permutation {
 public:
  Permutation(uint64_t size, RandomKey key)
      : size_(size),
        half_bits_(std::max(kLeastHalfBits, static_cast<int>(std::bit_width(size) + 1) / 2)),
        key_(key) {}

  int64_t operator()(uint64_t position) const {
    // Following the cycle until it is back in range keeps it a permutation.
    do position = scrambled(position);
    while (position >= size_);
    return static_cast<int64_t>(position);
  }

 private:
  static constexpr int kRounds = 8;
  // Narrower halves would favour some orders.
  static constexpr int kLeastHalfBits = 4;

  // A Feistel network: a permutation of the numbers that have twice half_bits_ bits.
  uint64_t scrambled(uint64_t number) const {
    const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
    uint64_t left = number >> half_bits_;
    uint64_t right = number & mask;
    for (int round = 0; round < kRounds; ++round)
      left = std::exchange(right, left ^ (key_.block(right, round)[0] & mask));
    return left << half_bits_ | right;
  }

  uint64_t size_;
  int half_bits_;
  RandomKey key_;
};

}  // namespace headrace
