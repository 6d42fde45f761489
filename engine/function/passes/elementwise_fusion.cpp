#include <algorithm>
#include <unordered_map>

#include "function/ops/elementwise.h"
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
  consumer.operation =
      std::make_shared<const Elementwise>(static_cast<int>(inputs.size()), std::move(instructions));
  consumer.inputs = std::move(inputs);
  return true;
}

}  // namespace

int fuse_elementwise(Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  int fused = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, const Node*> producers;
    for (Node& node : region.nodes) {
      if (node.as<Elementwise>() == nullptr) continue;
      const TensorType& type = graph.types[node.outputs[0]];
      // What can fail stays apart, so that its error names the shapes that were written.
      if (type.dtype == DType::Bytes || node.operation->can_fail(graph.types_of(node.inputs))) continue;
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
