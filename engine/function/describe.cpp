
#include "function/ops/text.h"
#include "function/program.h"
#include "io/location.h"

namespace headrace::fn {
namespace {

class Describer {
 public:
  Describer(const Graph& graph, const Signature& input) : graph_(graph), names_(graph.types.size()) {
    for (size_t i = 0; i < input.size(); ++i) names_[graph.body.parameters[i]] = input[i].name;
  }

  ExplainedRegion region(const Region& region, std::string label) {
    ExplainedRegion result{.label = std::move(label), .parameters = define(region.parameters)};
    for (const Node& each : region.nodes) {
      if (each.constant && each.constant->shape().rank() == 0) {
        names_[each.outputs[0]] = without_credentials(format_tensor(*each.constant, "!r"));
      } else {
        result.nodes.push_back(node(each));
      }
    }
    result.results = names_of(region.results);
    return result;
  }

 private:
  ExplainedNode node(const Node& node) {
    constexpr int64_t kMostValuesShown = 8;
    ExplainedNode result{.operation = std::string(name_of(node)),
                         .inputs = names_of(node.inputs),
                         .outputs = define(node.outputs),
                         .position = node.position};
    if (node.constant) result.attributes = format_tensor(*node.constant, {}, kMostValuesShown);
    if (node.operation) result.attributes = to_string(node.operation->attributes());
    result.attributes = without_credentials(result.attributes);
    for (const Region& inner : node.regions) {
      result.regions.push_back(region(inner, node.kind != NodeKind::If ? "body"
                                             : result.regions.empty()  ? "then"
                                                                       : "else"));
    }
    return result;
  }

  std::vector<ExplainedValue> define(const std::vector<ValueId>& values) {
    std::vector<ExplainedValue> result;
    for (const ValueId value : values) {
      if (names_[value].empty()) names_[value] = fmt::format("%{}", next_number_++);
      result.push_back({names_[value], to_string(graph_.types[value])});
    }
    return result;
  }

  std::vector<std::string> names_of(const std::vector<ValueId>& values) const {
    std::vector<std::string> result;
    result.reserve(values.size());
    for (const ValueId value : values) result.push_back(names_[value]);
    return result;
  }

  const Graph& graph_;
  std::vector<std::string> names_;
  int next_number_ = 0;
};

}  // namespace

ExplainedRegion describe(const Graph& graph, const Signature& input) {
  return Describer(graph, input).region(graph.body, {});
}

}  // namespace headrace::fn
