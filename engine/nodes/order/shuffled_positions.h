#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/memory.h"
#include "runtime/scheduling/context.h"

namespace headrace {

// How often a loop over positions looks for a request to stop.
inline constexpr int64_t kStepsBetweenChecks = 1 << 18;

// The positions that a shuffle draws from. A large one starts by storing only those that have left their
// first place, so a few draws from billions cost little. How it is stored never shows in the order.
class PositionBuffer {
 public:
  explicit PositionBuffer(Reservation& reservation) : reservation_(reservation) {}

  // Fills it with 0 to `size` - 1. This, remove() and add() throw Error and Cancelled.
  void fill(int64_t size, int64_t memory_budget);
  // Returns the position at `place`. The last one moves into the gap.
  int64_t remove(int64_t place);
  // Call it only after a remove().
  void add(int64_t position);

  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Empty while it is sparse.
  std::span<const int64_t> dense() const {
    return {dense_.data(), dense_.empty() ? 0 : static_cast<size_t>(size_)};
  }
  // About how many draws fit in the budget; nothing if all do.
  std::optional<int64_t> most_draws() const { return most_draws_; }
  // Leaves it empty.
  std::vector<int64_t> take_all();

 private:
  int64_t take_sparse(int64_t place);
  void make_dense();

  Reservation& reservation_;
  MemoryCharge charge_;
  int64_t size_ = 0;
  std::optional<int64_t> most_draws_;
  std::vector<int64_t> dense_;                  // empty while it is sparse
  std::unordered_map<int64_t, int64_t> moved_;  // by place
};

}  // namespace headrace
