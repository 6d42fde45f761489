#pragma once

#include <functional>
#include <vector>

#include "function/graph/operation.h"

namespace headrace::fn {

// Names a tensor that is assigned once. Its type is that of one element: the axis of rows is hidden.
using ValueId = int;

struct Node;

// Nodes in the order that they run. They may use any value defined earlier in an enclosing region.
struct Region {
  std::vector<ValueId> parameters;
  std::vector<Node> nodes;
  std::vector<ValueId> results;
};

enum class NodeKind : uint8_t {
  // No inputs and one output, held in `constant`.
  Constant,
  // Runs `operation`. One output, or none for an effect.
  Operation,
  // inputs: condition. regions: then, else. The outputs are the results of the region taken.
  If,
  // inputs: condition, carried... The region takes (carried...) and gives (condition, carried...); it repeats
  // while the condition holds. The outputs are the last carried values.
  Loop,
  // inputs: a tensor. The region takes one of its rows, and each output stacks one result over the rows.
  MapRows,
};

struct Node {
  NodeKind kind = NodeKind::Operation;
  OperationPtr operation;
  std::shared_ptr<const Tensor> constant;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Region> regions;
  TextPosition position;      // in the function's text
  bool shares_draws = false;  // of MapRows: every row draws the same, as a clip's frames do

  // The operation if it is a T, else null.
  template <typename T>
  const T* as() const {
    return dynamic_cast<const T*>(operation.get());
  }
};

// One function for one input signature. The body's parameters and results are the fields, in order.
struct Graph {
  std::vector<TensorType> types;  // by ValueId
  Region body;

  ValueId add_value(TensorType type);
  std::vector<TensorType> types_of(std::span<const ValueId> values) const;
};

// The operation's name, or "constant", "if", "loop" or "map_fn".
std::string_view name_of(const Node& node);

// Visits `region` and every region inside it, the inner ones first.
void for_each_region(Region& region, const std::function<void(Region&)>& visit);
// Visits the nodes in the order written, each before those inside it.
void for_each_node(const Region& region, const std::function<void(const Node&)>& visit);

// By ValueId: how often each value is an input or a result, anywhere in the graph.
std::vector<int> count_uses(const Graph& graph);
// The values that a node's regions use but do not define, without repeats.
std::vector<ValueId> captured_values(const Node& node);
// The operation's traits, or for control flow those that anything inside it has.
Traits traits_of(const Node& node);
Traits traits_of(const Region& region);
// Whether the node is cheap and safe to run speculatively, for rows that do not need it.
bool can_run_early(const Graph& graph, const Node& node);

}  // namespace headrace::fn
