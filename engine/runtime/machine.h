#pragma once

#include <cstdint>

namespace headrace {

// What this process may really use: CPU affinity and cgroup limits count.
int usable_cpus();
int64_t usable_memory();

// What a run takes unless it is told: this rank's share of the cores, and of half the memory. `local_ranks`
// counts where the launcher does not say how many ranks share the machine.
int default_threads(int64_t local_ranks = 1);
int64_t default_memory_budget(int64_t local_ranks = 1);

}  // namespace headrace
