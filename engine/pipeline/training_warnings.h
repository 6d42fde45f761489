#pragma once

#include "pipeline/setup.h"

namespace headrace {

// Warnings of silently spoilt training that belong to no one type of node.

bool skips_errors(const NodeSetup& node);

// For a node whose elements are dropped by `what`, if that comes after a shard.
void warn_of_uneven_ranks(NodeFacts& facts, std::string_view what, std::string_view parameter = {});

// If a launcher has started several ranks, and each would read all of the output.
std::optional<Problem> warning_of_no_shard(const NodeSetup& output);

}  // namespace headrace
