#include "plan/plan.h"

#include <algorithm>

#include "pipeline/training_warnings.h"

namespace headrace {

policy::MapSettings map_settings(const NodeSetup& node) {
  const Parameters& parameters = node.parameters;
  return {.fusable = node.descriptor->fuses && node.options->optimize && !node.options->eager &&
                     !parameters.need_item(),
          .calls = parameters.optional_integer("num_parallel_calls").value_or(0),
          .keeps_order = !gives_up_order(parameters),
          .skips_errors = skips_errors(node),
          .on_gpu = node.facts.on_gpu};
}

const NodeSetup& pass_over_consumer(CheckedPipeline& pipeline) {
  const NodeSetup* node = &pipeline.find(pipeline.output)->setup->effective();
  if (node->descriptor->is_consumer()) node = &node->inputs.front()->effective();
  pipeline.output = node->id;
  return *node;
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
    if (!node->descriptor->fuses) continue;
    const NodeSetup& input = node->inputs.front()->effective();
    if (input.descriptor != node->descriptor || !policy::fuses(map_settings(input), map_settings(*node)))
      continue;
    plan.absorbing.insert(node);
    plan.rewrites.push_back(fmt::format("{} is fused into {}", input.id, node->id));
  }
  return plan;
}

}  // namespace headrace
