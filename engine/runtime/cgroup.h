#pragma once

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

}  // namespace headrace
