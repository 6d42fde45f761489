#pragma once

#include <unordered_map>

#include "pipeline/opening.h"
#include "plan/plan.h"

namespace headrace {

// Opens a plan's nodes in one run. A node's index in the profile is its index in the plan.
class PlanStreams : public StreamFactory {
 public:
  PlanStreams(const Plan& plan, RunContext& run, uint64_t seed);

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override;
  NodeContext context(const NodeSetup& node) override { return {&run_, index_.at(&node)}; }
  bool absorbs_input(const NodeSetup& node) const override { return plan_.absorbing.contains(&node); }
  uint64_t seed() const override { return seed_; }

 private:
  const Plan& plan_;
  RunContext& run_;
  uint64_t seed_;
  std::unordered_map<const NodeSetup*, int> index_;
};

}  // namespace headrace
