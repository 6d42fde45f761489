#pragma once

#include <set>

#include "pipeline/setup.h"
#include "profile/report.h"

namespace headrace {

// What will run: the part of a checked pipeline that its output needs, after rewrites.
struct Plan {
  std::vector<const NodeSetup*> nodes;   // inputs before their readers; the output last
  const NodeSetup* consumer = nullptr;   // not among the nodes
  std::set<const NodeSetup*> absorbing;  // those that also do their input's work
  std::vector<std::string> rewrites;     // in words

  const NodeSetup& output() const { return *nodes.back(); }
};

// As a Profile lists them: the plan's nodes, and then whoever reads the output.
std::vector<NodeInfo> profiled_nodes(const Plan& plan);

// The pipeline must be runnable, and must outlive the plan.
Plan make_plan(const CheckedPipeline& pipeline);

}  // namespace headrace
