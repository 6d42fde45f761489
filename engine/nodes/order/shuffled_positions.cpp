#include "nodes/order/shuffled_positions.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "core/count.h"
#include "core/work.h"

namespace headrace {
namespace {

constexpr int64_t kLeastSparse = 1 << 20;
constexpr int64_t kMostSparse = int64_t{1} << 44;
constexpr int64_t kMovedBytes = 48;
// A dense buffer is quicker to draw from, so it takes over once one position in this many has moved.
constexpr int64_t kSparseness = 100;
constexpr int64_t kDrawsBetweenCharges = 1 << 10;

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

}  // namespace headrace
