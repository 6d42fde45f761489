#include "pipeline/storing/fingerprint.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace headrace {
namespace {

void add_entries(const NodeSetup& node, std::vector<FingerprintEntry>& fingerprint) {
  fingerprint.push_back({node.id, "type", node.descriptor->type});
  for (const ParameterSpec& spec : node.descriptor->parameters) {
    if (!spec.decides_elements) continue;
    if (spec.type == ParameterType::Branch) {
      fingerprint.push_back({node.id, spec.name, past_prefetches(*node.branch).id});
    } else if (is_port(spec.type)) {
      std::vector<std::string> ids;
      ids.reserve(node.inputs.size());
      for (const NodeSetup* input : node.inputs) ids.push_back(past_prefetches(*input).id);
      fingerprint.push_back({node.id, spec.name, join(ids, ", ")});
    } else if (const std::string value = node.parameters.canonical(spec); !value.empty()) {
      fingerprint.push_back({node.id, spec.name, value});
    }
    // Functions see variables as constants, and parameters that wait for an item have not had theirs put in.
    if (spec.type != ParameterType::Function && !node.parameters.item_fields().contains(spec.name)) continue;
    const std::string shared = spec.type == ParameterType::Function ? shared_functions_of(node) : "";
    const std::string text = spec.type == ParameterType::Function
                                 ? node.parameters.text(spec.name) + ' ' + shared
                                 : fingerprint.back().value;
    if (!shared.empty()) fingerprint.push_back({node.id, "functions", shared});
    for (const Value::Entry& variable : node.parameters.variables().all().entries) {
      if (mentions(text, variable.key))
        fingerprint.push_back({node.id, "variable " + variable.key, to_flow_yaml(variable.value)});
    }
  }
  for (const auto& [name, value] : node.facts.settled) fingerprint.push_back({node.id, name, value});
}

}  // namespace

bool mentions(std::string_view source, std::string_view name) {
  const auto in_name = [&](size_t place) {
    return place < source.size() &&
           (std::isalnum(static_cast<unsigned char>(source[place])) != 0 || source[place] == '_');
  };
  for (size_t place = source.find(name); place != std::string_view::npos;
       place = source.find(name, place + 1)) {
    if (!in_name(place - 1) && !in_name(place + name.size())) return true;
  }
  return false;
}

std::string shared_functions_of(const NodeSetup& node) {
  const Variables::Functions& shared = node.parameters.variables().functions();
  const auto is_used = [&](const std::string& name) { return mentions(node.parameters.text("fn"), name); };
  return shared.has_more || std::ranges::any_of(shared.names, is_used) ? shared.source : "";
}

// A prefetch changes no element, so one can be added without spoiling a checkpoint or a cache.
std::vector<FingerprintEntry> fingerprint_of(const NodeSetup& node) {
  std::vector<FingerprintEntry> fingerprint;
  for (const NodeSetup* each : upstream_of(node)) {
    if (each == &past_prefetches(*each)) add_entries(*each, fingerprint);
  }
  return fingerprint;
}

}  // namespace headrace
