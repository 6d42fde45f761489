#include <algorithm>

#include "function/ops/elementwise.h"
#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

// Splitting the rows and merging them again costs about as much as computing this many values for each row.
constexpr int64_t kMostWastedValues = 48;

bool is_worth_flattening(const Graph& graph, const Node& branch) {
  int64_t values = 0;
  const auto add = [&](ValueId value) {
    const TensorType& type = graph.types[value];
    const bool small =
        type.dtype != DType::Bytes && type.shape.is_known() && type.shape.count() <= kMostWastedValues;
    values += small ? type.shape.count() : kMostWastedValues + 1;
  };
  for (const ValueId output : branch.outputs) add(output);
  for (const Region& side : branch.regions) {
    for (const Node& node : side.nodes) {
      if (node.constant) continue;
      if (!can_run_early(graph, node)) return false;
      add(node.outputs[0]);
      if (node.as<Elementwise>() == nullptr) std::for_each(node.inputs.begin(), node.inputs.end(), add);
    }
  }
  return values <= kMostWastedValues;
}

}  // namespace

int flatten_small_branches(Graph& graph) {
  int flattened = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::vector<Node> nodes;
    for (Node& node : region.nodes) {
      if (node.kind != NodeKind::If || !is_worth_flattening(graph, node)) {
        nodes.push_back(std::move(node));
        continue;
      }
      for (Region& side : node.regions)
        std::move(side.nodes.begin(), side.nodes.end(), std::back_inserter(nodes));
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        const DType dtype = graph.types[node.outputs[i]].dtype;
        nodes.push_back({.operation = make_operation<Elementwise>(Scalar::Where, dtype, dtype),
                         .inputs = {node.inputs[0], node.regions[0].results[i], node.regions[1].results[i]},
                         .outputs = {node.outputs[i]},
                         .position = node.position});
      }
      ++flattened;
    }
    region.nodes = std::move(nodes);
  });
  return flattened;
}

}  // namespace headrace::fn
