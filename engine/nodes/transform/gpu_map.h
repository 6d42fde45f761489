#pragma once

#include "function/function.h"
#include "pipeline/running/stream_context.h"

// A map on the GPU is an ordinary map that runs only the CPU's share of the function, followed by a stream
// that gathers what that prepared, a batch at a time, and launches the rest.
namespace headrace {

// Gives a program's share for the CPU. Only open_gpu_map() can read its results.
using CpuShare = std::function<std::shared_ptr<const Program>(const std::shared_ptr<const Program>&)>;

// Whether the node runs on the GPU, and its input's elements may be there already.
bool reads_gpu_elements(const NodeSetup& node);

// Empty unless the node runs on the GPU.
CpuShare cpu_share_of(const StreamContext& context);

// `prepared` is the ordinary map's stream for the same opening.
StreamPtr open_gpu_map(const StreamContext& context, StreamPtr prepared);

}  // namespace headrace
