#pragma once

#include "pipeline/running/stream_context.h"

// For nodes that must see one field of all their input before they give anything.
namespace headrace {

// Visits each chunk of a stream of `node`. Throws Error for a failed element.
void read_all(Stream& stream, const NodeSetup& node, const std::function<void(const Chunk&)>& visit);

// The same for a pass of its own over the node's input. Only the fields that the node reads are sure to be
// right.
void scan_input(const StreamContext& context, const Pass& pass,
                const std::function<void(const Chunk&)>& visit);

// A hash of each element. An integer hashes alike in every type, and as the position that it equals. A text
// loses the first of `folders` that it starts with. Throws Error for a file that cannot be read.
std::vector<uint64_t> hashes_of(const Column& column, RandomKey salt,
                                const std::vector<std::string>& folders = {});

}  // namespace headrace
