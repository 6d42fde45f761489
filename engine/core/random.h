#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace headrace {

// Names one family of random numbers. A draw is a pure function of its key and its counters, so it does not
// depend on threads, chunks or what was drawn before.
class RandomKey {
 public:
  RandomKey() = default;
  explicit RandomKey(uint64_t bits) : bits_(bits) {}

  // An unrelated key for each different label.
  RandomKey derive(uint64_t label) const;
  RandomKey derive(std::string_view label) const;

  // 128 random bits: Philox-4x32 with ten rounds (Salmon et al., 2011).
  std::array<uint32_t, 4> block(uint64_t position, uint64_t index) const {
    std::array<uint32_t, 4> x{low(position), high(position), low(index), high(index)};
    uint32_t key0 = low(bits_);
    uint32_t key1 = high(bits_);
    for (int round = 0; round < 10; ++round) {
      const uint64_t product0 = uint64_t{0xD2511F53} * x[0];
      const uint64_t product1 = uint64_t{0xCD9E8D57} * x[2];
      x = {high(product1) ^ x[1] ^ key0, low(product1), high(product0) ^ x[3] ^ key1, low(product0)};
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    return x;
  }

  // In [0, bound).
  uint64_t below(uint64_t bound, uint64_t position, uint64_t index = 0) const {
    const auto x = block(position, index);
    return static_cast<uint64_t>((static_cast<__uint128_t>(uint64_t{x[0]} << 32 | x[1]) * bound) >> 64);
  }

  uint64_t bits() const { return bits_; }
  bool operator==(const RandomKey&) const = default;

 private:
  static uint32_t low(uint64_t value) { return static_cast<uint32_t>(value); }
  static uint32_t high(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

  uint64_t bits_ = 0;
};

// In [0, 1).
inline float unit_float(uint32_t bits) { return static_cast<float>(bits >> 8) * 0x1p-24F; }

}  // namespace headrace
