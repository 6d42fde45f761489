#pragma once

#include "pipeline/running/stream_context.h"

// Implements `even: steps`: a shard and the batch after it together give every rank as many steps.
namespace headrace {

// Chooses the policy for `even: steps` from the nodes after the shard. It is first called from the shard's
// `describe`.
RemainderPolicy remainder_for_steps(const NodeSetup& shard);

// The share from which every rank's number of batches follows: the largest, or the smallest where a short
// batch is dropped.
std::optional<int64_t> share_that_sets_steps(const NodeSetup& shard, bool drop_remainder);

// If this rank may be a batch short, it makes the batch's input end once before its last element, which then
// gets a batch of its own. If it may be a batch ahead of ranks that drop their remainder, it leaves that
// element out. Returns whether it did either. The input can then only be restricted to everything from one
// position on.
bool even_out_steps(const StreamContext& batch, StreamPtr& input);

// Where in its input a shard's present settings start. It may have to read up to there.
int64_t first_dealt(const StreamContext& shard);
// A shard calls this on reaching its input's end, so that the batch need not read the input again.
void note_input_size(const StreamContext& shard, int64_t size);

}  // namespace headrace
