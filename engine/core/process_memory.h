#pragma once

#include <cstdint>
#include <optional>

namespace headrace {

// Resident bytes, beyond those of the idle process.
struct ProcessMemory {
  int64_t bytes = 0;
  int64_t peak_bytes = 0;
};

// For a program that is about to check and run one pipeline, and does nothing else. All that it grows by from
// now on is that run's: stacks, the allocator's slack, libraries and whatever they allocate.
void watch_process_memory();
// None unless it is watched.
std::optional<ProcessMemory> watched_process_memory();

// All of this process's, the idle part too.
int64_t resident_bytes();

// Hands the system the pages that malloc holds free. Calls within a second of the last do nothing.
void return_freed_heap();

}  // namespace headrace
