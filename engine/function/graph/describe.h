#pragma once

#include "function/explanation.h"
#include "function/graph/graph.h"

namespace headrace::fn {

// "add", "if" or "map_fn".
std::string_view name_of(const Node& node);

// The graph as plain data. Parameters take the fields' names, scalar constants are written where they are
// used, and the other values are numbered in order.
ExplainedRegion describe(const Graph& graph, const Signature& input);

}  // namespace headrace::fn
