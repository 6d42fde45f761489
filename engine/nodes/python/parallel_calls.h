#pragma once

#include "pipeline/running/stream_context.h"
#include "python/calls.h"

namespace headrace {

// Turns the outcome for some inputs, of which the first is at `position`, into one element for each. It is
// called from many threads.
using CallOutcome =
    std::function<std::vector<Chunk>(const Chunk& input, int64_t position, python::Outcome outcome)>;

// Calls the node's function for each element of `input` in its workers, and gives the results in order.
StreamPtr parallel_calls(const StreamContext& context, python::Mode mode, StreamPtr input, RandomKey key,
                         CallOutcome finish = {});

}  // namespace headrace
