#pragma once

#include <set>

#include "pipeline/edits.h"

namespace headrace::ui {

// The gap between a branch's cards and the edge of the zone around them. The title adds to it at the top.
inline constexpr double kZonePadding = 14;
inline constexpr double kZoneTitleHeight = 18;

inline bool is_branch(const Wire& wire) { return wire.port == "each"; }

// The node and every node that it reads, directly or not.
std::set<std::string> upstream_of(const std::string& id, const std::vector<Wire>& wires);

// The nodes that an interleave opens once for each item.
struct Branch {
  std::string owner;
  std::set<std::string> nodes;
};

// A nested branch comes before the branch that contains it.
std::vector<Branch> branches_of(const std::vector<Wire>& wires);

}  // namespace headrace::ui
