#pragma once

#include <cstdint>
#include <optional>

namespace headrace {

// Resident bytes, beyond those of the idle process.
struct ProcessMemory {
  int64_t bytes = 0;
  int64_t peak_bytes = 0;
};

// Attributes all later growth of the process to the run: stacks, the allocator's slack, libraries and what
// they allocate. Only a program that checks and runs one pipeline, and nothing else, should call it.
void watch_process_memory();
// Returns nothing unless watch_process_memory() was called.
std::optional<ProcessMemory> watched_process_memory();

// The resident size of the whole process.
int64_t resident_bytes();

// Returns malloc's free pages to the system. Calls within a second of the last do nothing, or if
// it `is_urgent`, within some milliseconds.
void return_freed_heap(bool is_urgent = false);

}  // namespace headrace
