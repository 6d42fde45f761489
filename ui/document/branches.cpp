#include "ui/document/branches.h"

#include <algorithm>

namespace headrace::ui {

std::set<std::string> upstream_of(const std::string& id, const std::vector<Wire>& wires) {
  return Wiring(wires).upstream_of(id);
}

std::vector<Branch> branches_of(const std::vector<Wire>& wires) {
  const Wiring wiring(wires);
  std::vector<Branch> branches;
  for (const Wire& wire : wires) {
    if (is_branch(wire)) branches.push_back({wire.to, wiring.upstream_of(wire.from)});
  }
  std::ranges::stable_sort(branches, {}, [](const Branch& branch) { return branch.nodes.size(); });
  return branches;
}

}  // namespace headrace::ui
