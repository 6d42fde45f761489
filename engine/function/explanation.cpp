#include "function/explanation.h"

#include <map>

#include "core/text.h"

namespace headrace {
namespace {

std::string declared(const std::vector<ExplainedValue>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const ExplainedValue& value : values) parts.push_back(value.name + ": " + value.type);
  return join(parts, ", ");
}

void write_text(const ExplainedRegion& region, const std::string& indent, std::string& text) {
  text += fmt::format("{}{}({}):\n", indent, region.label.empty() ? "graph" : region.label,
                      declared(region.parameters));
  for (const ExplainedNode& node : region.nodes) {
    text += fmt::format("{}  {}{}{}({}){}{}\n", indent, declared(node.outputs),
                        node.outputs.empty() ? "" : " = ", node.operation, join(node.inputs, ", "),
                        node.attributes.empty() ? "" : " ", node.attributes);
    for (const ExplainedRegion& inner : node.regions) write_text(inner, indent + "    ", text);
  }
  text += fmt::format("{}  {} {}\n", indent, region.label.empty() ? "return" : "yield",
                      join(region.results, ", "));
}

std::string dot_text(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return result + '"';
}

class DotWriter {
 public:
  explicit DotWriter(std::string id) : id_(std::move(id)) {}

  std::string run(const ExplainedRegion& graph, const std::string& title) {
    region(graph, id_, title);
    // Edges go last: naming a box inside a cluster would pull it into that cluster.
    return text_.insert(text_.size() - 2, edges_);
  }

 private:
  // Returns the box of the region's results.
  std::string region(const ExplainedRegion& region, const std::string& name, const std::string& title) {
    text_ += fmt::format("subgraph cluster_{} {{\nlabel={};\n", name, dot_text(title));
    for (const ExplainedValue& parameter : region.parameters)
      sources_[parameter.name] = box(declared({parameter}), "ellipse", {});
    for (const ExplainedNode& node : region.nodes) {
      std::string label = fmt::format("{}({})", node.operation, join(node.inputs, ", "));
      for (const std::string& line : {node.attributes, declared(node.outputs)})
        label += line.empty() ? "" : "\n" + line;
      const std::string self = box(label, "box", node.inputs);
      for (const ExplainedRegion& inner : node.regions) {
        const std::string results = this->region(inner, fmt::format("{}_{}", self, inner.label), inner.label);
        edges_ += fmt::format("{} -> {} [style=dashed];\n", results, self);
      }
      for (const ExplainedValue& output : node.outputs) sources_[output.name] = self;
    }
    std::string results = box((region.label.empty() ? "return " : "yield ") + join(region.results, ", "),
                              "ellipse", region.results);
    text_ += "}\n";
    return results;
  }

  std::string box(const std::string& label, std::string_view shape, const std::vector<std::string>& inputs) {
    std::string name = fmt::format("{}_{}", id_, boxes_++);
    text_ += fmt::format("{} [shape={}, label={}];\n", name, shape, dot_text(label));
    for (const std::string& input : inputs) {
      if (const auto source = sources_.find(input); source != sources_.end())
        edges_ += fmt::format("{} -> {};\n", source->second, name);
    }
    return name;
  }

  std::string id_;
  std::string text_;
  std::string edges_;
  std::map<std::string, std::string> sources_;
  int boxes_ = 0;
};

}  // namespace

std::string to_text(const ExplainedRegion& graph, const std::string& indent) {
  std::string text;
  write_text(graph, indent, text);
  return text;
}

std::string to_dot(const ExplainedRegion& graph, const std::string& id, const std::string& title) {
  return DotWriter(id).run(graph, title);
}

}  // namespace headrace
