#pragma once

#include "advisor/sketch.h"

namespace headrace::advisor {

struct Diagnosis {
  std::string bottleneck;  // a node's id; the consumer's when the input keeps up
  std::string verdict;
  // Where computing alone outlasts the consumer's step on the cores that there are.
  std::optional<int64_t> cores_to_keep_up;
  std::string about_cores;  // a sentence, if every core is busy or more are needed
};

// The bottleneck is the node whose becoming faster would shorten the run the most.
Diagnosis diagnose(const Sketch& sketch);

}  // namespace headrace::advisor
