#include "runtime/machine.h"

#include <sched.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/cgroup.h"
#include "runtime/launcher.h"

namespace headrace {
namespace {

int64_t sharers(int64_t otherwise) {
  const int64_t launched = local_ranks_from_launcher();
  return launched > 0 ? launched : std::max<int64_t>(otherwise, 1);
}

// A launcher may have bound each rank to its share already, and then still has them all itself.
int64_t cpus_of_job() {
  cpu_set_t cpus;
  const int64_t launchers = sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
  return std::max<int64_t>(usable_cpus(), std::min<int64_t>(launchers, cgroup_limits().cpus));
}

}  // namespace

int usable_cpus() {
  // oneTBB knows affinity, but not quotas.
  return static_cast<int>(std::min<int64_t>(tbb::info::default_concurrency(), cgroup_limits().cpus));
}

int64_t usable_memory() {
  return std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_limits().bytes);
}

int default_threads(int64_t local_ranks) {
  const int64_t ranks = sharers(local_ranks);
  return static_cast<int>(std::min<int64_t>(usable_cpus(), 1 + (cpus_of_job() - 1) / ranks));
}

int64_t default_memory_budget(int64_t local_ranks) { return usable_memory() / 2 / sharers(local_ranks); }

}  // namespace headrace
