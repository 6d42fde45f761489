#pragma once

#include "pipeline/running/stream_context.h"

namespace headrace {

// A shard's `even`, with its default put in: off, drop, pad or steps.
std::string even_of(const Parameters& parameters);

// A shard's parameters, with the rank put in. Elements are dealt to the ranks in rounds.
struct ShardSpec {
  explicit ShardSpec(const NodeSetup& shard) : ShardSpec(shard, shard.parameters) {}
  explicit ShardSpec(const StreamContext& shard);

  // Whether an input of this size leaves this rank out of its last round.
  bool is_short(int64_t size) const { return size % count != 0 && index >= size % count; }
  // Whether it then repeats an element.
  bool pads(int64_t size) const;
  int64_t share_of(int64_t size) const;
  int64_t in_input(int64_t position) const { return add_counts(multiply_counts(position, count), index); }

  int64_t count;
  int64_t index;
  RemainderPolicy remainder;
  int64_t ranks_running = 0;  // set if the index comes from the launcher

 private:
  ShardSpec(const NodeSetup& shard, const Parameters& parameters);
};

// This rank's elements: one of each round, or a stretch of consecutive ones.
StreamPtr share_in_turn(const StreamContext& shard);
StreamPtr share_as_stretch(const StreamContext& shard);

// Whether the node is a shard with `by: files`.
bool asks_for_files(const NodeSetup& node);

// Whether a shard before the node's input means to give several ranks equally many elements.
bool follows_an_even_shard(const NodeSetup& node);

// Throws Error if the shards before a zip may give its inputs different parts of the data.
void check_shards_line_up(const NodeSetup& zip);

}  // namespace headrace
