#pragma once

#include "function/function.h"
#include "function/graph/graph.h"

namespace headrace::fn {

// Finds what would silently part a mask or boxes from their image, or blend a mask's labels. `input` names
// the graph's parameters.
std::vector<Problem> image_warnings(const Graph& graph, const Signature& input);

}  // namespace headrace::fn
