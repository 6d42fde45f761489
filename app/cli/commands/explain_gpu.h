#pragma once

#include "function/function.h"
#include "pipeline/setup.h"

namespace headrace::cli {

// Indented lines on where each step of one of the node's programs would run with a GPU, and why. Empty unless
// the node's device is cuda or auto. It needs no GPU.
std::string explain_placement(const NodeSetup& node, const std::shared_ptr<const Program>& program);

}  // namespace headrace::cli
