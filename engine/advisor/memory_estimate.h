#pragma once

#include <stop_token>

#include "plan/run.h"

namespace headrace {

// The peaks that a run's report would show.
struct MemoryEstimate {
  struct Node {
    std::string id;
    int64_t element_bytes = 0;
    int64_t peak_bytes = 0;
  };

  std::vector<Node> nodes;  // in the plan's order
  int64_t peak_bytes = 0;   // less than their sum, as an element counts at each node that it passes
  int64_t budget = 0;
  bool fits = true;                // whether the shuffles, caches and batches leave the run within its budget
  std::vector<std::string> notes;  // what had to be guessed, in sentences
};

// From the signatures and a sample of the first elements. That reads data and calls functions for about half
// a second, so keep it off a GUI thread; it prints and writes nothing. The pipeline must be runnable, and is
// not fit for a Run afterwards. Throws only Cancelled.
MemoryEstimate estimate_memory(const CheckedPipeline& pipeline, const RunOptions& run = {},
                               const std::stop_token& stop = {});

}  // namespace headrace
