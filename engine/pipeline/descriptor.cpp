#include "pipeline/descriptor.h"

#include <algorithm>

#include "core/text.h"
#include "pipeline/training_warnings.h"
#include "profile/report.h"

namespace headrace {

std::string_view name_of(NodeFamily family) {
  static constexpr std::array<std::string_view, 6> kNames{"Sources", "Transform", "Order",
                                                          "Group",   "Buffer",    "Output"};
  return kNames[static_cast<size_t>(family)];
}

NodeFamily NodeDescriptor::family() const {
  using enum NodeRole;
  switch (role()) {
    case Source:
      return NodeFamily::Source;
    case Map:
    case Filter:
      return NodeFamily::Transform;
    case Subset:
    case Shuffle:
    case Interleave:
    case Repeat:
    case Take:
    case Skip:
    case Shard:
      return NodeFamily::Order;
    case Batch:
    case Unbatch:
    case Zip:
    case Concatenate:
    case Mix:
      return NodeFamily::Group;
    case Cache:
    case Prefetch:
      return NodeFamily::Buffer;
    case Consumer:
      break;
  }
  return NodeFamily::Output;
}

void NodeDescriptor::describe_for_profile(NodeInfo& info) const {
  info.role = traits.role;
  info.flow = traits.flow;
  info.user_code = traits.user_code;
}

bool NodeDescriptor::may_open_early() const {
  return family() != NodeFamily::Order && family() != NodeFamily::Group;
}

const ParameterSpec* NodeDescriptor::find(std::string_view name) const {
  const auto found = std::find_if(parameters.begin(), parameters.end(),
                                  [&](const ParameterSpec& spec) { return spec.name == name; });
  return found == parameters.end() ? nullptr : &*found;
}

ParameterSpec input_parameter() {
  return {.name = "input", .type = ParameterType::Input, .help = "The node to read."};
}

ParameterSpec on_error_parameter() {
  return {.name = "on_error",
          .type = ParameterType::Choice,
          .help = "When an element fails here: stop the run, or skip that element and report it.",
          .default_value = "stop",
          .words = {"stop", "skip"}};
}

Catalogue::Catalogue(std::vector<NodeDescriptor> descriptors) : descriptors_(std::move(descriptors)) {
  std::stable_sort(descriptors_.begin(), descriptors_.end(),
                   [](const NodeDescriptor& a, const NodeDescriptor& b) { return a.family() < b.family(); });
  for (NodeDescriptor& descriptor : descriptors_) {
    if (descriptor.role() == NodeRole::Source) descriptor.parameters.push_back(on_error_parameter());
    descriptor.parameters.push_back({.name = "accept",
                                     .type = ParameterType::TextList,
                                     .help = "The codes of problems that spoil training, but are meant here.",
                                     .when_absent = "none",
                                     .words = accepted_codes(),
                                     .decides_elements = false});
    descriptor.parameters.push_back({.name = "bypass",
                                     .type = ParameterType::Boolean,
                                     .help = "Pass the input on untouched.",
                                     .default_value = "false",
                                     .decides_elements = false});
    descriptor.parameters.push_back({.name = "note",
                                     .type = ParameterType::Text,
                                     .help = "A remark for whoever reads the pipeline.",
                                     .default_value = "",
                                     .decides_elements = false});
  }
}

const NodeDescriptor* Catalogue::find(std::string_view type) const {
  const auto found =
      std::find_if(descriptors_.begin(), descriptors_.end(),
                   [name = lower_ascii(type)](const NodeDescriptor& each) { return each.type == name; });
  return found == descriptors_.end() ? nullptr : &*found;
}

std::string Catalogue::unknown_type(std::string_view type) const {
  std::vector<std::string> types;
  types.reserve(descriptors_.size());
  for (const NodeDescriptor& each : descriptors_) types.push_back(each.type);
  return fmt::format("unknown type {}. {}", type, suggest_name(type, types));
}

}  // namespace headrace
