#include "nodes/permutation.h"

#include <algorithm>
#include <bit>

#include "nodes/common.h"

namespace headrace {
namespace {

constexpr int64_t kChunkBytes = 1 << 20;
constexpr int kRounds = 8;
// Narrower halves would favour some orders.
constexpr int kLeastHalfBits = 4;

class Permuted : public AddressableSource {
 public:
  Permuted(StreamPtr input, int64_t size, RandomKey key)
      : AddressableSource(size),
        input_(std::move(input)),
        size_(size),
        half_bits_(std::max(kLeastHalfBits, static_cast<int>(std::bit_width(size_) + 1) / 2)),
        key_(key) {}

  Chunk next(int64_t most) override {
    Chunk chunk = AddressableSource::next(std::min(most, most_at_once_));
    most_at_once_ = 1 + kChunkBytes * chunk.size / static_cast<int64_t>(chunk.byte_size() + 1);
    return chunk;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    std::vector<int64_t> picks(positions.size());
    std::ranges::transform(positions, picks.begin(), [&](uint64_t position) {
      // Following the cycle until it is back in range keeps it a permutation.
      do position = scrambled(position);
      while (position >= size_);
      return static_cast<int64_t>(position);
    });
    return input_->fetch(picks);
  }

 private:
  // A Feistel network: a permutation of the numbers that have twice half_bits_ bits.
  uint64_t scrambled(uint64_t number) const {
    const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
    uint64_t left = number >> half_bits_;
    uint64_t right = number & mask;
    for (int round = 0; round < kRounds; ++round)
      left = std::exchange(right, left ^ (key_.block(right, round)[0] & mask));
    return left << half_bits_ | right;
  }

  StreamPtr input_;
  uint64_t size_;
  int half_bits_;
  RandomKey key_;
  int64_t most_at_once_ = 1;
};

}  // namespace

StreamPtr permuted(StreamPtr input, int64_t size, RandomKey key) {
  return std::make_unique<Permuted>(std::move(input), size, key);
}

}  // namespace headrace
