#pragma once

#include "advisor/sampling/sample.h"
#include "plan/run.h"

namespace headrace::advisor {

struct BuiltGraph {
  CostGraph graph;                   // its stages are in the plan's order
  std::vector<std::string> guesses;  // what neither the signatures nor the sample could tell, in sentences
};

// Puts together what the check knows of a plan and what a sample of it has shown.
BuiltGraph build_graph(const CheckedPipeline& pipeline, const Plan& plan, const Sample& sample,
                       const RunOptions& run);

FunctionTraits traits_of(const std::vector<std::shared_ptr<const Program>>& programs);

}  // namespace headrace::advisor
