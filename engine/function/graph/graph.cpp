#include "function/graph/graph.h"

#include <unordered_set>

namespace headrace::fn {
namespace {

void collect_captures(const Region& region, std::unordered_set<ValueId>& seen,
                      std::vector<ValueId>& captured) {
  const auto use = [&](ValueId value) {
    if (seen.insert(value).second) captured.push_back(value);
  };
  seen.insert(region.parameters.begin(), region.parameters.end());
  for (const Node& node : region.nodes) {
    for (const ValueId input : node.inputs) use(input);
    for (const Region& inner : node.regions) collect_captures(inner, seen, captured);
    seen.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const ValueId result : region.results) use(result);
}

void include(Traits& whole, const Traits& part) {
  whole.random |= part.random;
  whole.effect |= part.effect;
  whole.heavy |= part.heavy;
  whole.waits |= part.waits;
  whole.prints |= part.prints;
}

}  // namespace

ValueId Graph::add_value(TensorType type) {
  types.push_back(type);
  return static_cast<ValueId>(types.size() - 1);
}

std::vector<TensorType> Graph::types_of(std::span<const ValueId> values) const {
  std::vector<TensorType> result;
  result.reserve(values.size());
  for (const ValueId value : values) result.push_back(types[value]);
  return result;
}

std::string_view name_of(const Node& node) {
  constexpr std::string_view kKinds[] = {"constant", "", "if", "loop", "map_fn"};
  return node.operation ? node.operation->name() : kKinds[static_cast<size_t>(node.kind)];
}

void for_each_region(Region& region, const std::function<void(Region&)>& visit) {
  for (Node& node : region.nodes) {
    for (Region& inner : node.regions) for_each_region(inner, visit);
  }
  visit(region);
}

void for_each_node(const Region& region, const std::function<void(const Node&)>& visit) {
  for (const Node& node : region.nodes) {
    visit(node);
    for (const Region& inner : node.regions) for_each_node(inner, visit);
  }
}

std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.types.size());
  for (const ValueId result : graph.body.results) ++uses[result];
  for_each_node(graph.body, [&](const Node& node) {
    for (const ValueId input : node.inputs) ++uses[input];
    for (const Region& region : node.regions) {
      for (const ValueId result : region.results) ++uses[result];
    }
  });
  return uses;
}

std::vector<ValueId> captured_values(const Node& node) {
  std::unordered_set<ValueId> seen;
  std::vector<ValueId> captured;
  for (const Region& region : node.regions) collect_captures(region, seen, captured);
  return captured;
}

Traits traits_of(const Node& node) {
  if (node.operation) return node.operation->traits();
  Traits traits;
  for (const Region& region : node.regions) include(traits, traits_of(region));
  return traits;
}

Traits traits_of(const Region& region) {
  Traits traits;
  for (const Node& node : region.nodes) include(traits, traits_of(node));
  return traits;
}

bool can_run_early(const Graph& graph, const Node& node) {
  if (!node.operation) return node.kind == NodeKind::Constant;
  const Traits traits = node.operation->traits();
  if (traits.random || traits.effect || traits.heavy) return false;
  return !node.operation->can_fail(graph.types_of(node.inputs));
}

}  // namespace headrace::fn
