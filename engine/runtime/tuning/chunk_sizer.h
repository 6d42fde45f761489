#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>

#include "runtime/tuning/policy.h"

namespace headrace {

// Learns how many elements make a good piece of work: enough that handing it over costs nothing, and few
// enough that nobody waits long for it and that it stays in the CPU's cache. Thread-safe.
class ChunkSizer {
 public:
  // Measures one piece of work, from its making.
  class Sample {
   public:
    explicit Sample(ChunkSizer& sizer) : sizer_(sizer) {}
    void finish(int64_t elements, size_t bytes);

   private:
    ChunkSizer& sizer_;
    std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  };

  explicit ChunkSizer(int64_t aim_nanoseconds = policy::kJobNanoseconds) : aim_(aim_nanoseconds) {}

  void note(int64_t elements, size_t bytes, int64_t nanoseconds);

  int64_t elements() const { return elements_.load(std::memory_order_relaxed); }
  // The largest seen lately; 0 before the first sample.
  int64_t element_bytes() const { return element_bytes_.load(std::memory_order_relaxed); }

  // Whether so many elements are not worth handing to another thread.
  bool is_quick(int64_t elements) const;

 private:
  std::atomic<int64_t> elements_ = 1;
  std::atomic<double> element_nanoseconds_ = std::numeric_limits<double>::infinity();
  std::atomic<int64_t> element_bytes_ = 0;
  std::atomic<int64_t> pieces_ = 0;
  std::atomic<int64_t> aim_;
  std::atomic<double> least_element_nanoseconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace headrace
