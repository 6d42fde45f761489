#pragma once

#include "advisor/timing.h"

namespace headrace::advisor {

// What a run holds at its fullest, in bytes.
struct Footprint {
  std::vector<double> stages;  // by place in the sketch; an element on its way counts at each stage
  double total = 0;            // where it counts once
  double unthrottled = 0;      // in shuffles, caches and batches: a run fails if this is over its budget
};

Footprint predict_footprint(const Sketch& sketch, const std::vector<Output>& outputs, const Timing& timing);

}  // namespace headrace::advisor
