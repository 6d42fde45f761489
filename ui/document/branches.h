#pragma once

#include <set>

#include "pipeline/edits.h"

namespace headrace::ui {

// From a branch's cards to the edge of the zone that is drawn round them; its title takes more at the top.
inline constexpr double kZonePadding = 14;
inline constexpr double kZoneTitleHeight = 18;

inline bool is_branch(const Wire& wire) { return wire.port == "each"; }

// A node and all that it reads, at any remove.
std::set<std::string> upstream_of(const std::string& id, const std::vector<Wire>& wires);

// The nodes that an interleave opens once for each item.
struct Branch {
  std::string owner;
  std::set<std::string> nodes;
};

// One that lies within another comes before it.
std::vector<Branch> branches_of(const std::vector<Wire>& wires);

}  // namespace headrace::ui
