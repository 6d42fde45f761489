#pragma once

#include <cstdint>
#include <filesystem>

#include "core/count.h"

namespace headrace {

// The tightest limits of this process's control groups, version 1 or 2, and of their ancestors.
struct CgroupLimits {
  int64_t cpus = kEndless;  // a quota, rounded up
  int64_t bytes = kEndless;
};

// `root` holds proc and sys.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

// What this process may really use: CPU affinity and cgroup limits count.
int usable_cpus();
int64_t usable_memory();

// A run's defaults: this rank's share of the cores, and of half the memory. `local_ranks` is used where the
// launcher does not say how many ranks share the machine.
int default_threads(int64_t local_ranks = 1);
int64_t default_memory_budget(int64_t local_ranks = 1);

}  // namespace headrace
