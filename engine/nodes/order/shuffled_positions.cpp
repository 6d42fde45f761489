#include "nodes/order/shuffled_positions.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/count.h"
#include "core/work.h"
#include "nodes/common/common.h"

namespace headrace {
namespace {

constexpr int64_t kLeastSparse = 1 << 20;
constexpr int64_t kMostSparse = int64_t{1} << 44;
constexpr int64_t kMovedBytes = 48;
// A dense buffer is quicker to draw from, so it takes over once one position in this many has moved.
constexpr int64_t kSparseness = 100;
constexpr int64_t kStepsBetweenChecks = 1 << 18;
constexpr int64_t kDrawsBetweenCharges = 1 << 10;

constexpr int64_t kChunkBytes = 1 << 20;
constexpr int kRounds = 8;
// Narrower halves would favour some orders.
constexpr int kLeastHalfBits = 4;

class Permuted : public IndexedSource {
 public:
  Permuted(StreamPtr input, RandomAccess elements, RandomKey key)
      : IndexedSource(elements.size),
        input_(std::move(input)),
        elements_(std::move(elements)),
        size_(elements_.size),
        half_bits_(std::max(kLeastHalfBits, static_cast<int>(std::bit_width(size_) + 1) / 2)),
        key_(key) {}

  Chunk next(int64_t most) override {
    Chunk chunk = IndexedSource::next(std::min(most, most_at_once_));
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
    return elements_.fetch(picks);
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
  RandomAccess elements_;
  uint64_t size_;
  int half_bits_;
  RandomKey key_;
  int64_t most_at_once_ = 1;
};

}  // namespace

void PositionBuffer::fill(int64_t size, int64_t memory_budget) {
  size_ = size;
  const int64_t dense_bytes = std::min(size, kEndless / 64) * int64_t{sizeof(int64_t)};
  if (dense_bytes > memory_budget && size >= kLeastSparse && size <= kMostSparse) {
    most_draws_ = memory_budget / kMovedBytes;
    return;
  }
  reservation_.resize(dense_bytes);
  if (size < kLeastSparse) make_dense();
}

int64_t PositionBuffer::remove(int64_t place) {
  --size_;
  if (!dense_.empty()) return std::exchange(dense_[place], int64_t{dense_[size_]});
  const int64_t position = take_sparse(place);
  if (place != size_) moved_.emplace(place, take_sparse(size_));
  if (moved_.size() % kDrawsBetweenCharges != 0) return position;
  const int64_t moved = std::ssize(moved_);
  charge_.set(moved * kMovedBytes);
  if (most_draws_) {
    reservation_.resize(moved * kMovedBytes);
  } else if (moved > size_ / kSparseness) {
    make_dense();
  }
  return position;
}

void PositionBuffer::add(int64_t position) {
  (dense_.empty() ? moved_[size_] : dense_[size_]) = position;
  ++size_;
}

std::vector<int64_t> PositionBuffer::take_all() {
  if (dense_.empty()) make_dense();
  dense_.resize(std::exchange(size_, 0));
  charge_.set(0);
  return std::exchange(dense_, {});
}

int64_t PositionBuffer::take_sparse(int64_t place) {
  const auto entry = moved_.extract(place);
  return entry ? entry.mapped() : place;
}

void PositionBuffer::make_dense() {
  const int64_t room = size_ + 1;  // for an add()
  if (most_draws_) reservation_.resize(size_ * int64_t{sizeof(int64_t)});
  charge_.set(size_ * sizeof(int64_t));
  dense_.reserve(room);
  for (int64_t first = 0; first < room; first += kStepsBetweenChecks) {
    throw_if_cancelled();
    dense_.resize(std::min(first + kStepsBetweenChecks, room));
    std::iota(dense_.begin() + first, dense_.end(), first);
  }
  for (const auto& [place, position] : std::exchange(moved_, {})) dense_[place] = position;
}

StreamPtr permuted(StreamPtr input, RandomAccess elements, RandomKey key) {
  return std::make_unique<Permuted>(std::move(input), std::move(elements), key);
}

}  // namespace headrace
