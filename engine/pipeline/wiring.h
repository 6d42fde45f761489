#pragma once

#include <map>
#include <set>

#include "pipeline/edits.h"

namespace headrace {

// Wires indexed by their reader, for walking upstream. Loops are tolerated.
class Wiring {
 public:
  explicit Wiring(const std::vector<Wire>& wires) {
    for (const Wire& wire : wires) inputs_.emplace(wire.to, wire.from);
  }

  // The node and every node that it reads, directly or not.
  std::set<std::string> upstream_of(const std::string& id) const {
    std::set<std::string> found{id};
    for (std::vector<std::string> pending{id}; !pending.empty();) {
      const auto range = inputs_.equal_range(pending.back());
      pending.pop_back();
      for (auto input = range.first; input != range.second; ++input) {
        if (found.insert(input->second).second) pending.push_back(input->second);
      }
    }
    return found;
  }

 private:
  std::multimap<std::string, std::string> inputs_;
};

}  // namespace headrace
