#pragma once

#include <set>

#include "pipeline/setup.h"
#include "profile/report.h"
#include "runtime/tuning/policy.h"

namespace headrace {

// What will run: the part of a checked pipeline that its output needs, after rewrites.
struct Plan {
  std::vector<const NodeSetup*> nodes;   // inputs before their readers; the output last
  const NodeSetup* consumer = nullptr;   // not among the nodes
  std::set<const NodeSetup*> absorbing;  // those that also do their input's work
  std::vector<std::string> rewrites;     // in words

  int64_t epochs() const { return consumer != nullptr ? consumer->parameters.integer("epochs") : 1; }
  double step_ms() const { return consumer != nullptr ? consumer->parameters.number("step_ms") : 0; }
  const NodeSetup& output() const { return *nodes.back(); }
};

policy::MapSettings map_settings(const NodeSetup& node);

// Moves the output to before any consumer, whose epochs and pauses have no bearing on the data.
const NodeSetup& pass_over_consumer(CheckedPipeline& pipeline);

// The pipeline must be runnable, and must outlive the plan.
Plan make_plan(const CheckedPipeline& pipeline);

}  // namespace headrace
