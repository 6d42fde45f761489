#pragma once

#include "pipeline/setup.h"

namespace headrace {

// What concatenate and mix share: their inputs must have the same fields, in any order, and sizes that differ
// become `?`.

// Throws Error if the inputs do not agree.
void describe_joined(const NodeSetup& node, NodeFacts& facts);

// Puts a chunk from any input into the node's own order of fields.
Chunk joined(const NodeSetup& node, Chunk chunk);

}  // namespace headrace
