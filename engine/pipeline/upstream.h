#pragma once

#include "core/data/chunk.h"
#include "pipeline/setup.h"
#include "profile/report.h"

// Questions about a checked node and the nodes before it.
namespace headrace {

// `node` and the nodes upstream that are not bypassed, inputs first.
std::vector<const NodeSetup*> upstream_of(const NodeSetup& node);

// The node that makes the elements, which any prefetches or bypassed nodes up to `node` only pass on.
const NodeSetup& past_prefetches(const NodeSetup& node);

// Whether it has elements only inside an interleave's branch.
bool depends_on_item(const NodeSetup& node);

// Whether making its elements runs any Python code.
bool depends_on_python(const NodeSetup& node);

// How many leading axes of a node's elements come from batching. At a join, it follows the first input.
int batch_axes_of(const NodeSetup& output);

// For `output` and each node upstream, by id: its fields whose values nothing looks at on the way to the
// output.
std::map<std::string, FieldSet> unread_fields(const NodeSetup& output);

// The error to report for a failed element of `output`, with its node and any remedy.
Error error_of(const Chunk& failure, const NodeSetup& output);

// The nodes as a Profile lists them, and then whoever reads the last one. Inputs must come first.
std::vector<NodeInfo> profiled_nodes(const std::vector<const NodeSetup*>& nodes,
                                     const std::string& reader = {});

}  // namespace headrace
