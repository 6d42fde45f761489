#pragma once

#include "pipeline/setup.h"

namespace headrace {

// Whether a node of this type stacks several elements into one.
bool is_batch(std::string_view type);

// How many leading axes of a node's elements come from batching. At a join, it follows the first input.
int batch_axes_of(const NodeSetup& output);

}  // namespace headrace
