#pragma once

#include "pipeline/opening.h"

namespace headrace {

namespace cuda {
class GpuUser;
}

// Settles a node's `device`. Without a usable GPU, `cuda` is an error, and `auto` a warning, that says what
// is missing.
void check_device(const NodeSetup& node, NodeFacts& facts);

// What check_device() settled. False for a node that has no `device`.
bool runs_on_gpu(const NodeSetup& node);

// The GPU, for one pass over that node. Its memory is pooled for as long as the node's run lasts.
std::unique_ptr<cuda::GpuUser> use_gpu(const NodeSetup& node, const NodeContext& context);

}  // namespace headrace
