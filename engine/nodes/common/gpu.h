#pragma once

#include "pipeline/running/stream_context.h"

namespace headrace {

namespace cuda {
class GpuClient;
}

// Settles a node's `device`. Without a usable GPU, `cuda` is an error, and `auto` a warning, that says what
// is missing.
void check_device(const NodeSetup& node, NodeFacts& facts);

// What check_device() settled. False for a node that has no `device`.
bool runs_on_gpu(const NodeSetup& node);

// Takes the GPU for one pass over the node. Its memory is pooled for as long as the node's run lasts.
std::unique_ptr<cuda::GpuClient> use_gpu(const NodeSetup& node, const NodeContext& context);

// The same elements, with their numbers on their way to the GPU.
StreamPtr with_uploads(StreamPtr input, const NodeSetup& node, const NodeContext& context);

// The same elements, all in the host's memory. The copies show as the work of `node`.
StreamPtr with_host_copies(StreamPtr input, const NodeSetup& node, const NodeContext& context);

// The same elements where they are, each handed over only once the GPU has computed it.
StreamPtr with_values_awaited(StreamPtr input);

// One field of all the pieces, copied together on the GPU. Undefined if none of it is there.
Tensor stack_on_gpu(std::span<const Chunk> pieces, size_t field, const Shape& shape);

}  // namespace headrace
