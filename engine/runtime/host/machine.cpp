#include "runtime/host/machine.h"

#include <sched.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "runtime/host/launcher.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

// Returns the folders from the top of a controller's hierarchy down to this process's group. Version 2 has no
// controller's name. A container may see its own group at the top, and then the other folders do not exist.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders{root / "sys/fs/cgroup" / controller};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (const fs::path& part : fs::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

// Returns zeros where there is no file, or it says "max".
std::pair<int64_t, int64_t> numbers_in(const fs::path& file) {
  std::pair<int64_t, int64_t> numbers;
  std::ifstream(file) >> numbers.first >> numbers.second;
  return numbers;
}

int64_t sharers(int64_t otherwise) {
  const int64_t launched = local_ranks_from_launcher();
  return launched > 0 ? launched : std::max<int64_t>(otherwise, 1);
}

// A launcher may have bound each rank to its share of the cores already. Its own affinity then shows them
// all.
int64_t cpus_of_job() {
  cpu_set_t cpus;
  const int64_t launchers = sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
  return std::max<int64_t>(usable_cpus(), std::min<int64_t>(launchers, cgroup_limits().cpus));
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  const auto limit_cpus = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, (quota - 1) / period + 1);
  };
  const auto limit_bytes = [&](const fs::path& file) {
    if (const int64_t bytes = numbers_in(file).first; bytes > 0) limits.bytes = std::min(limits.bytes, bytes);
  };

  for (const fs::path& folder : group_folders(root, "")) {
    std::apply(limit_cpus, numbers_in(folder / "cpu.max"));
    limit_bytes(folder / "memory.max");
    limit_bytes(folder / "memory.high");  // past which the kernel stalls the process
  }
  for (const fs::path& folder : group_folders(root, "cpu"))
    limit_cpus(numbers_in(folder / "cpu.cfs_quota_us").first, numbers_in(folder / "cpu.cfs_period_us").first);
  for (const fs::path& folder : group_folders(root, "memory")) limit_bytes(folder / "memory.limit_in_bytes");
  return limits;
}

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
