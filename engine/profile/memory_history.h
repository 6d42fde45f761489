#pragma once

#include "profile/span.h"

namespace headrace {

// Samples in order. When there are too many, the older ones are thinned and their peaks kept.
class MemoryHistory {
 public:
  explicit MemoryHistory(size_t max_samples) : max_samples_(max_samples) {}

  void append(MemorySample sample);
  std::vector<MemorySample> slice(double from, double to, int points) const;
  std::vector<MemorySample> after(double seconds) const;

 private:
  size_t max_samples_;
  std::vector<MemorySample> samples_;
};

}  // namespace headrace
