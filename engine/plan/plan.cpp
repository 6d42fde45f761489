#include "plan/plan.h"

#include <algorithm>

namespace headrace {

std::vector<NodeInfo> profiled_nodes(const Plan& plan) {
  std::vector<NodeInfo> nodes;
  nodes.reserve(plan.nodes.size() + 1);
  std::map<const NodeSetup*, int> places;
  for (const NodeSetup* node : plan.nodes) {
    places[node] = static_cast<int>(nodes.size());
    NodeInfo& info = nodes.emplace_back(NodeInfo{node->id, node->descriptor->type});
    if (node->branch != nullptr) info.inputs.push_back(places.at(&node->branch->effective()));
    for (const NodeSetup* input : node->inputs) info.inputs.push_back(places.at(&input->effective()));
  }
  nodes.push_back(
      {plan.consumer != nullptr ? plan.consumer->id : "", "consumer", true, {places.at(&plan.output())}});
  return nodes;
}

Plan make_plan(const CheckedPipeline& pipeline) {
  assert(pipeline.runnable());
  Plan plan;
  const NodeSetup* output = &pipeline.find(pipeline.output)->setup->effective();
  if (output->descriptor->is_consumer()) {
    plan.consumer = output;
    output = &output->inputs.front()->effective();
  }

  std::set<const NodeSetup*> needed{output};
  for (auto checked = pipeline.nodes.rbegin(); checked != pipeline.nodes.rend(); ++checked) {
    const NodeSetup* node = checked->setup.get();
    if (!needed.contains(node)) continue;
    plan.nodes.push_back(node);
    for (const NodeSetup* input : node->inputs) needed.insert(&input->effective());
    if (node->branch != nullptr) needed.insert(&node->branch->effective());
  }
  std::reverse(plan.nodes.begin(), plan.nodes.end());

  for (const NodeSetup* node : plan.nodes) {
    if (!node->options->optimize || node->options->eager || node->descriptor->absorbs == nullptr) continue;
    const NodeSetup& input = node->inputs.front()->effective();
    if (!node->descriptor->absorbs(*node, input)) continue;
    plan.absorbing.insert(node);
    plan.rewrites.push_back(fmt::format("{} is fused into {}", input.id, node->id));
  }
  return plan;
}

}  // namespace headrace
