#pragma once

#include <cstdint>

namespace headrace {

// What this process may really use: CPU affinity and cgroup limits count.
int usable_cpus();
int64_t usable_memory();

}  // namespace headrace
