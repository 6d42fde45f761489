#pragma once

#include "pipeline/setup.h"

namespace headrace {

// Opens a node of an interleave's branch for the first item that gives an element, and takes its signature
// from that. Throws Error for a mistake in the pipeline; data that cannot be read is only a warning, since
// the run may never come to that item.
void describe_by_first_item(const NodeSetup& node, NodeFacts& facts);

}  // namespace headrace
