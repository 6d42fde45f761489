#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "function/ops/elementwise.h"
#include "function/ops/index.h"
#include "function/ops/roll.h"
#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

using Instruction = Elementwise::Instruction;

// Makes `consumer` compute its input number `place` itself. False when the result would be too long.
bool absorb(Node& consumer, size_t place, const Node& producer) {
  const std::vector<Instruction>& first = producer.as<Elementwise>()->instructions();
  const std::vector<Instruction>& second = consumer.as<Elementwise>()->instructions();
  std::vector<ValueId> inputs = producer.inputs;
  for (size_t i = 0; i < consumer.inputs.size(); ++i) {
    if (i != place && std::find(inputs.begin(), inputs.end(), consumer.inputs[i]) == inputs.end())
      inputs.push_back(consumer.inputs[i]);
  }
  if (inputs.size() > Elementwise::kMaxInputs || first.size() + second.size() > Elementwise::kMaxInstructions)
    return false;

  std::vector<Instruction> instructions;
  const auto append = [&](const Node& node, const std::vector<Instruction>& own) {
    const int start = static_cast<int>(inputs.size() + instructions.size());
    const int own_inputs = static_cast<int>(node.inputs.size());
    for (Instruction instruction : own) {
      for (int& operand : instruction.operands) {
        if (operand >= own_inputs) {
          operand += start - own_inputs;
        } else if (node.inputs[operand] == producer.outputs[0]) {
          operand = start - 1;
        } else {
          operand = static_cast<int>(std::find(inputs.begin(), inputs.end(), node.inputs[operand]) -
                                     inputs.begin());
        }
      }
      instructions.push_back(std::move(instruction));
    }
  };
  append(producer, first);
  append(consumer, second);
  consumer.operation = make_operation<Elementwise>(static_cast<int>(inputs.size()), std::move(instructions));
  consumer.inputs = std::move(inputs);
  return true;
}

// Which values are sure to have the same `?` sizes, as a batch and its mirror image are.
class SameShapes {
 public:
  explicit SameShapes(const Graph& graph) : graph_(graph), origins_(graph.types.size()) {
    std::iota(origins_.begin(), origins_.end(), 0);
    for_each_node(graph.body, [&](const Node& node) {
      const bool broadcasts = node.as<Elementwise>() != nullptr && !may_clash(node);
      if (!broadcasts && !rearranges(node)) return;
      const auto same = std::ranges::find(node.inputs, graph.types[node.outputs[0]].shape,
                                          [&](ValueId input) { return graph.types[input].shape; });
      if (same != node.inputs.end()) origins_[node.outputs[0]] = origins_[*same];
    });
  }

  // Whether an elementwise node's inputs might turn out not to broadcast.
  bool may_clash(const Node& node) const {
    std::vector<ValueId> distinct;
    for (const ValueId input : node.inputs) {
      if (std::ranges::count(distinct, origins_[input]) == 0) distinct.push_back(origins_[input]);
    }
    return broadcast_can_fail(graph_.types_of(distinct));
  }

 private:
  static bool rearranges(const Node& node) {
    if (node.as<Roll>() != nullptr || node.as<Assign>() != nullptr) return true;
    const auto takes_all = [](const IndexItem& item) {
      return item.kind == IndexItem::Kind::Slice && item.start.is_absent() && item.stop.is_absent() &&
             (item.step.is_absent() || item.step.read({}) == -1);
    };
    const auto* index = node.as<Index>();
    return index != nullptr && std::ranges::all_of(index->items, takes_all);
  }

  const Graph& graph_;
  std::vector<ValueId> origins_;  // by value: the first that is known to have its shape
};

}  // namespace

int fuse_elementwise(Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  const SameShapes shapes(graph);
  int fused = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, const Node*> producers;
    for (Node& node : region.nodes) {
      if (node.as<Elementwise>() == nullptr) continue;
      const TensorType& type = graph.types[node.outputs[0]];
      // What can fail stays apart, so that its error names the shapes that were written.
      if (type.dtype == DType::Bytes || shapes.may_clash(node)) continue;
      for (size_t place = 0; place < node.inputs.size();) {
        const auto found = producers.find(node.inputs[place]);
        // A smaller operand would be computed again for each place that it is broadcast to.
        const bool joins = found != producers.end() && graph.types[found->first].shape == type.shape &&
                           absorb(node, place, *found->second);
        fused += joins ? 1 : 0;
        place = joins ? 0 : place + 1;
      }
      if (uses[node.outputs[0]] == 1) producers[node.outputs[0]] = &node;
    }
  });
  return fused;
}

}  // namespace headrace::fn
