#include "runtime/machine.h"

#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/cgroup.h"

namespace headrace {

int usable_cpus() {
  // oneTBB knows affinity, but not quotas.
  return static_cast<int>(std::min<int64_t>(tbb::info::default_concurrency(), cgroup_limits().cpus));
}

int64_t usable_memory() {
  return std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_limits().bytes);
}

}  // namespace headrace
