#pragma once

#include "advisor/sketch.h"
#include "plan/run.h"

namespace headrace::advisor {

struct Sketched {
  Sketch sketch;                     // its stages are in the plan's order
  std::vector<std::string> guesses;  // what neither the signatures nor the sample could tell, in sentences
};

// Puts together what the check knows of a plan and what a sample of it has shown.
Sketched make_sketch(const CheckedPipeline& pipeline, const Plan& plan, const Sample& sample,
                     const RunOptions& run);

// Whether it is a source that parses its files from start to end.
bool reads_records(const NodeSetup& node);

// The passes over the output that a run makes.
int64_t epochs_of(const Plan& plan, const RunOptions& run);

}  // namespace headrace::advisor
