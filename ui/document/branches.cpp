#include "ui/document/branches.h"

#include <algorithm>
#include <map>

namespace headrace::ui {
namespace {

using Inputs = std::map<std::string, std::vector<std::string>>;

Inputs inputs_of(const std::vector<Wire>& wires) {
  Inputs inputs;
  for (const Wire& wire : wires) inputs[wire.to].push_back(wire.from);
  return inputs;
}

std::set<std::string> walk_upstream(const std::string& id, Inputs& inputs) {
  std::set<std::string> found{id};
  for (std::vector<std::string> pending{id}; !pending.empty();) {
    const std::vector<std::string>& next = inputs[pending.back()];
    pending.pop_back();
    for (const std::string& input : next) {
      if (found.insert(input).second) pending.push_back(input);
    }
  }
  return found;
}

}  // namespace

std::set<std::string> upstream_of(const std::string& id, const std::vector<Wire>& wires) {
  Inputs inputs = inputs_of(wires);
  return walk_upstream(id, inputs);
}

std::vector<Branch> branches_of(const std::vector<Wire>& wires) {
  Inputs inputs = inputs_of(wires);
  std::vector<Branch> branches;
  for (const Wire& wire : wires) {
    if (is_branch(wire)) branches.push_back({wire.to, walk_upstream(wire.from, inputs)});
  }
  std::ranges::stable_sort(branches, {}, [](const Branch& branch) { return branch.nodes.size(); });
  return branches;
}

}  // namespace headrace::ui
