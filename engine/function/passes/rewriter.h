#pragma once

#include <numeric>

#include "function/graph/graph.h"

namespace headrace::fn {

// Walks a graph in the order that it runs, applying the replacements that a pass has asked for so far.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph)
      : graph(graph), replacements_(graph.types.size()), constants_(graph.types.size()) {
    std::iota(replacements_.begin(), replacements_.end(), 0);
  }
  virtual ~Rewriter() = default;

  // The number of rewrites.
  int run() {
    walk(graph.body);
    return rewrites;
  }

 protected:
  // May change the node, or put others before it by adding to `before`. Its regions are walked afterwards.
  virtual void visit(Node& node, std::vector<Node>& before) = 0;
  virtual void enter_region() {}
  virtual void leave_region() {}

  // Later uses of `value` take `replacement` instead.
  void replace(ValueId value, ValueId replacement) { replacements_[value] = replacement; }
  // Null unless it is a constant.
  const Tensor* constant(ValueId value) const { return constants_[value].get(); }

  Graph& graph;
  int rewrites = 0;

 private:
  void walk(Region& region) {
    enter_region();
    std::vector<Node> nodes;
    for (Node& node : region.nodes) {
      for (ValueId& input : node.inputs) input = replacements_[input];
      visit(node, nodes);
      if (node.constant) constants_[node.outputs[0]] = node.constant;
      for (Region& inner : node.regions) walk(inner);
      nodes.push_back(std::move(node));
    }
    region.nodes = std::move(nodes);
    for (ValueId& result : region.results) result = replacements_[result];
    leave_region();
  }

  std::vector<ValueId> replacements_;
  std::vector<std::shared_ptr<const Tensor>> constants_;
};

}  // namespace headrace::fn
