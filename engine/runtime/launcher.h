#pragma once

#include <cstdint>

namespace headrace {

// This process's place among those of one training job.
struct Rank {
  int64_t index = 0;
  int64_t count = 1;
};

// From the variables of torchrun, Open MPI or Slurm, in that order; alone where none is set. Throws Error if
// they make no sense.
Rank rank_from_launcher();

}  // namespace headrace
