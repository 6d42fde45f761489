#pragma once

#include "advisor/sketch.h"

namespace headrace::advisor {

// What a stage does over a whole run.
struct Workload {
  double passes = 0;
  double elements = 0;      // given
  double longest_pass = 0;  // in elements
  Cost own;
  double unhindered_seconds = 0;  // that its passes would take if nobody kept it waiting
};

// A run as the performance model predicts it. An endless one is cut off: see kPassesOfEndlessRepeat.
struct Timing {
  double seconds = 0;
  double elements = 0;
  double start_up_seconds = 0;  // waiting for each epoch's first element
  double cpu_seconds = 0;
  double settled_cpu_seconds = 0;  // for each element of the last epoch
  std::vector<Workload> stages;    // by place in the sketch
};

Timing predict_timing(const Sketch& sketch, const std::vector<Output>& outputs);
Timing predict_timing(const Sketch& sketch);

// A parallel map's window. Automatic settings are as they start.
struct Overlap {
  Cost each;         // with that of the maps fused into it
  int input = 0;     // of the first of those
  double bytes = 1;  // of the largest element along the way
  double calls = 1;
  double job = 1;  // elements in a call
  double capacity = 1;
  bool waits = false;
};

Overlap overlap_of(const Sketch& sketch, const std::vector<Output>& outputs, int map);
// How many elements a prefetch, or each branch of a parallel interleave, holds before any tuning.
double capacity_of(const Sketch& sketch, const std::vector<Output>& outputs, int stage);

}  // namespace headrace::advisor
