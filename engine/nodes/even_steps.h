#pragma once

#include "pipeline/opening.h"

// `even: steps`, in which a shard and the batch after it together give every rank as many steps.
namespace headrace {

// What `even: steps` comes to on several ranks, going by the nodes after the shard. It is first asked as the
// shard is described.
Remainder remainder_for_steps(const NodeSetup& shard);

// The share from which every rank's number of batches follows: the largest, or the smallest where a short
// batch is dropped.
std::optional<int64_t> share_that_sets_steps(const NodeSetup& shard, bool drop_remainder);

// Where this rank may be a batch short, makes the batch's input end once before its last element, which then
// gets a batch of its own. Where it may be a batch ahead of ranks that drop their remainder, leaves that
// element out. Returns whether it did either; the input can then only be narrowed to all from a position on.
bool even_out_steps(const Opening& batch, StreamPtr& input);

// Where in its input a shard's present settings start. It may have to read up to there.
int64_t first_dealt(const Opening& shard);
// For a shard that has read its input to the end, so that the batch need not.
void note_input_size(const Opening& shard, int64_t size);

}  // namespace headrace
