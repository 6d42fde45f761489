#include <algorithm>

#include "function/passes/pass.h"

namespace headrace::fn {
namespace {

// Marks what is needed by following each needed value back to what it is made from. Branches and loops are
// followed one output at a time, so that an unused output of a needed loop is not computed either.
class Liveness {
 public:
  explicit Liveness(const Graph& graph) : live_(graph.types.size()), sources_(graph.types.size()) {
    index(graph.body, kNone);
    pending_.insert(pending_.end(), graph.body.results.begin(), graph.body.results.end());
    while (!pending_.empty()) {
      const int item = pending_.back();
      pending_.pop_back();
      if (live_[item]) continue;
      live_[item] = true;
      pending_.insert(pending_.end(), sources_[item].begin(), sources_[item].end());
    }
  }

  // Must visit the nodes in the order that index() did.
  int sweep(Region& region) {
    int removed = 0;
    std::vector<Node> kept;
    for (Node& node : region.nodes) {
      const bool needed = live_[node_items_[next_node_++]];
      for (Region& inner : node.regions) removed += sweep(inner);
      if (needed && !node.regions.empty()) drop_outputs(node);
      removed += needed || node.kind == NodeKind::Constant ? 0 : 1;
      if (needed) kept.push_back(std::move(node));
    }
    region.nodes = std::move(kept);
    return removed;
  }

 private:
  static constexpr int kNone = -1;

  // The items are the values, then one for each node, which stands for "this node runs".
  void index(const Region& region, int owner) {
    for (const Node& node : region.nodes) {
      const int runs = static_cast<int>(live_.size());
      live_.push_back(false);
      node_items_.push_back(runs);
      const size_t needed = node.kind == NodeKind::Loop ? 1 : node.inputs.size();
      sources_.emplace_back(node.inputs.begin(), node.inputs.begin() + static_cast<ptrdiff_t>(needed));
      if (owner != kNone) sources_[runs].push_back(owner);
      if (node.operation && node.operation->traits().effect) pending_.push_back(runs);
      if (node.kind == NodeKind::Loop) sources_[runs].push_back(node.regions[0].results[0]);

      for (size_t i = 0; i < node.outputs.size(); ++i) {
        std::vector<int>& sources = sources_[node.outputs[i]];
        sources.push_back(runs);
        if (node.kind == NodeKind::Loop) {
          const Region& body = node.regions[0];
          sources.insert(sources.end(), {node.inputs[i + 1], body.results[i + 1]});
          sources_[body.parameters[i]].push_back(node.outputs[i]);
        } else {
          for (const Region& inner : node.regions) sources.push_back(inner.results[i]);
        }
      }
      for (const Region& inner : node.regions) index(inner, runs);
    }
  }

  void drop_outputs(Node& node) const {
    const std::vector<ValueId> outputs = node.outputs;
    // The list's last entries go with the outputs; a loop's condition stands before them.
    const auto filter = [&](std::vector<ValueId>& list) {
      const size_t offset = list.size() - outputs.size();
      size_t kept = offset;
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (live_[outputs[i]]) list[kept++] = list[offset + i];
      }
      list.resize(kept);
    };
    filter(node.outputs);
    for (Region& inner : node.regions) filter(inner.results);
    if (node.kind == NodeKind::Loop) {
      filter(node.inputs);
      filter(node.regions[0].parameters);
    }
  }

  std::vector<bool> live_;
  std::vector<std::vector<int>> sources_;
  std::vector<int> pending_;
  std::vector<int> node_items_;
  size_t next_node_ = 0;
};

}  // namespace

int remove_dead_code(Graph& graph) { return Liveness(graph).sweep(graph.body); }

}  // namespace headrace::fn
