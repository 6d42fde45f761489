#pragma once

#include "pipeline/opening.h"

namespace headrace {

// The same elements, with their numbers on their way to the GPU.
StreamPtr with_uploads(StreamPtr input, const NodeSetup& node, const NodeContext& context);

// The same elements, all in the host's memory. The copies show as the work of `node`.
StreamPtr with_host_copies(StreamPtr input, const NodeSetup& node, const NodeContext& context);

// The same elements where they are, each handed over only once the GPU has computed it.
StreamPtr with_values_awaited(StreamPtr input);

// One field of all the pieces, copied together on the GPU. Undefined if none of it is there.
Tensor stack_on_gpu(std::span<const Chunk> pieces, size_t field, const Shape& shape);

}  // namespace headrace
