#pragma once

#include "runtime/context.h"
#include "runtime/stream.h"
#include "runtime/trail.h"

namespace headrace {

inline constexpr int64_t kMaxSkipsInARow = 100'000;

// `on_error: skip`: the node's stream without the elements that fail at that node. They go to the SkipLog.
StreamPtr skipping_errors(StreamPtr stream, const NodeContext& node, TrailPtr trail);

}  // namespace headrace
