#include "runtime/machine.h"

#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace headrace {
namespace {

namespace fs = std::filesystem;

// The folders of this process's version 2 cgroup and of its ancestors, any of which may set a limit.
std::vector<fs::path> cgroup_folders() {
  std::vector<fs::path> folders{"/sys/fs/cgroup"};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const fs::path& part : fs::path(line.substr(4))) folders.push_back(folders.back() / part);
  }
  return folders;
}

// Zeros where there is no file or it says "max".
std::pair<int64_t, int64_t> numbers_in(const fs::path& file) {
  std::pair<int64_t, int64_t> numbers;
  std::ifstream(file) >> numbers.first >> numbers.second;
  return numbers;
}

}  // namespace

int usable_cpus() {
  int64_t cpus = tbb::info::default_concurrency();  // which knows affinity, but not quotas
  const auto limit_to = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cpus = std::min(cpus, (quota + period - 1) / period);
  };
  for (const fs::path& folder : cgroup_folders()) std::apply(limit_to, numbers_in(folder / "cpu.max"));
  limit_to(numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").first,
           numbers_in("/sys/fs/cgroup/cpu/cpu.cfs_period_us").first);
  return static_cast<int>(cpus);
}

int64_t usable_memory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto limit_to = [&](const fs::path& file) {
    if (const int64_t limit = numbers_in(file).first; limit > 0) bytes = std::min(bytes, limit);
  };
  for (const fs::path& folder : cgroup_folders()) limit_to(folder / "memory.max");
  limit_to("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  return bytes;
}

}  // namespace headrace
