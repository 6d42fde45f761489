#include "ui/document/outputs.h"

#include <algorithm>

namespace headrace::ui {

const ParameterSpec* main_port(const NodeDescriptor& descriptor) {
  for (const ParameterSpec& spec : descriptor.parameters) {
    if (spec.type == ParameterType::Input || spec.type == ParameterType::Inputs) return &spec;
  }
  return nullptr;
}

std::string named_output(const Document& document) {
  const Value* output = document.root().find("output");
  return output ? output->text : std::string();
}

void name_output(Document& document, const std::string& id) {
  Value& root = document.root();
  // The output goes before the layout, which people do not read.
  if (!root.find("output"))
    root.entries.insert(std::ranges::find(root.entries, "layout", &Value::Entry::key), {.key = "output"});
  root.set("output", Value::scalar(id));
}

Selection ends_of(const Document& document, const Catalogue& catalogue) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  Selection ends;
  for (const std::string& id : document.node_ids()) {
    const NodeDescriptor* descriptor = catalogue.find(document.type_of(id));
    if (descriptor && !main_port(*descriptor)) ends.insert(id);
  }
  for (const Wire& wire : wires) ends.insert(wire.to);
  for (const Wire& wire : wires) ends.erase(wire.from);
  return ends;
}

Selection chains_to_choose_from(const Design& design) {
  const Selection ends = ends_of(design.document(), design.catalogue());
  return ends.size() > 1 && named_output(design.document()).empty() ? ends : Selection();
}

void keep_output(const Design& design, Document& document) {
  const Selection before = ends_of(design.document(), design.catalogue());
  const Selection after = ends_of(document, design.catalogue());
  std::string output = named_output(document);
  if (output.empty()) {
    const NodeDescriptor* only = before.size() == 1 ? design.descriptor_of(*before.begin()) : nullptr;
    if (only && only->is_consumer() && after.size() > 1) name_output(document, *before.begin());
  } else if (before.contains(output) && !after.contains(output)) {
    const std::vector<Wire> wires = wires_of(document, design.catalogue());
    for (size_t step = 0; step < wires.size(); ++step) {
      if (const auto onward = std::ranges::find(wires, output, &Wire::from); onward != wires.end())
        output = onward->to;
    }
    name_output(document, output);
  }
}

void toggle_output(Design& design, const std::string& id) {
  design.edit("choose output", [&](Document& document) {
    named_output(document) == id ? document.root().erase("output") : name_output(document, id);
  });
}

}  // namespace headrace::ui
