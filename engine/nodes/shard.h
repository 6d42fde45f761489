#pragma once

#include "pipeline/setup.h"

namespace headrace {

enum class Evening { Off, Drop, Pad };
Evening evening_of(const Parameters& parameters);

// A shard's parameters, with the launcher's rank put in. Elements are dealt to the ranks in rounds.
struct Deal {
  explicit Deal(const Parameters& parameters);

  // Whether an input of this size leaves this rank out of its last round.
  bool is_short(int64_t size) const { return size % count != 0 && index >= size % count; }
  int64_t share_of(int64_t size) const;
  int64_t in_input(int64_t position) const { return add_counts(multiply_counts(position, count), index); }

  int64_t count;
  int64_t index;
  Evening evening;
  int64_t ranks_running = 0;  // where the launcher chose the index
};

// Whether a shard before the node's input means to give several ranks equally many elements.
bool follows_an_even_shard(const NodeSetup& node);

// Throws Error if the shards before a zip may give its inputs different parts of the data.
void check_shards_line_up(const NodeSetup& zip);

}  // namespace headrace
