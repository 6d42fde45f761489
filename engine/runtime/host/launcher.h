#pragma once

#include <cstdint>

namespace headrace {

// This process's place among those of one training job.
struct Rank {
  int64_t index = 0;
  int64_t count = 1;

  bool operator==(const Rank&) const = default;
};

// From the variables of torchrun, Lightning, Open MPI, PMI or Slurm, in that order; alone where none is set.
// Throws Error if they make no sense.
Rank rank_from_launcher();

// How many of the job's ranks the launcher has started on this machine; 0 if it does not say.
int64_t local_ranks_from_launcher();

}  // namespace headrace
