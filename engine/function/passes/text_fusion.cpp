#include <unordered_map>

#include "function/ops/strings.h"
#include "function/passes/pass.h"

namespace headrace::fn {

int fuse_hashed_words(Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  int count = 0;
  for_each_region(graph.body, [&](Region& region) {
    std::unordered_map<ValueId, Node*> splits;
    for (Node& node : region.nodes) {
      if (node.as<Split>() != nullptr && uses[node.outputs[0]] == 1) splits.emplace(node.outputs[0], &node);
      const auto* hash = node.as<TextFunction>();
      if (hash == nullptr || hash->kind != TextFunction::Kind::HashBucket || !splits.contains(node.inputs[0]))
        continue;
      // The two swap results, so that the split still runs, and fails, where it did. The hash is left unused.
      Node& split = *splits.at(node.inputs[0]);
      split.operation = make_operation<Split>(split.as<Split>()->most_splits,
                                              std::get<int64_t>(hash->attributes().front().value));
      std::swap(split.outputs, node.outputs);
      node.inputs = {split.inputs.front()};
      ++count;
    }
  });
  return count;
}

}  // namespace headrace::fn
