#pragma once

#include <atomic>

#include "core/data/chunk.h"

namespace headrace {

// Hands out consecutive rows of batch-sized tensors, so that elements made one by one, on any threads,
// already lie stacked when the batch node gets them.
class BatchSlabs {
 public:
  // `group` is the batch size; 0 if the reader does not stack. One batch's slabs take `max_bytes` at most.
  BatchSlabs(int64_t group, int64_t max_bytes) : group_(group), max_bytes_(max_bytes) {}

  // The most elements, up to `wanted`, to take next so as not to straddle the end of a batch.
  int64_t fit(int64_t wanted) const;
  // Where the next `rows` elements go: see Call::destinations. They must be no more than fit() allowed.
  std::vector<Tensor> claim(const Signature& signature, int64_t rows);

  // Some claimed rows will never reach the batch, so later slabs must start elsewhere. Thread-safe.
  void note_dropped(int64_t rows) { dropped_ += rows; }

 private:
  void allocate(const Signature& signature, int64_t rows);

  const int64_t group_;
  const int64_t max_bytes_;
  std::atomic<int64_t> dropped_ = 0;
  int64_t claimed_ = 0;
  Signature signature_;
  std::vector<Tensor> slabs_;
  int64_t used_ = 0;
  int64_t left_ = 0;
};

}  // namespace headrace
