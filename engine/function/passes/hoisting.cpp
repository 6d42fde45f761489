#include <algorithm>
#include <unordered_set>

#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

// Moves the invariant nodes of `body` to the end of `outside`.
int hoist_from(const Graph& graph, Region& body, std::vector<Node>& outside) {
  std::unordered_set<ValueId> varying(body.parameters.begin(), body.parameters.end());
  std::vector<Node> staying;
  int hoisted = 0;
  for (Node& node : body.nodes) {
    const bool invariant = std::none_of(node.inputs.begin(), node.inputs.end(),
                                        [&](ValueId input) { return varying.contains(input); });
    if (invariant && can_run_early(graph, node)) {
      hoisted += node.constant ? 0 : 1;
      outside.push_back(std::move(node));
    } else {
      varying.insert(node.outputs.begin(), node.outputs.end());
      staying.push_back(std::move(node));
    }
  }
  body.nodes = std::move(staying);
  return hoisted;
}

}  // namespace

int hoist_loop_invariants(Graph& graph) {
  int hoisted = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::vector<Node> nodes;
    for (Node& node : region.nodes) {
      if (node.kind == NodeKind::Loop || node.kind == NodeKind::MapRows)
        hoisted += hoist_from(graph, node.regions[0], nodes);
      nodes.push_back(std::move(node));
    }
    region.nodes = std::move(nodes);
  });
  return hoisted;
}

}  // namespace headrace::fn
