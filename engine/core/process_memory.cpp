#include "core/process_memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>

namespace headrace {
namespace {

// Even an empty pipeline pages in up to this much of the program, which belongs to the idle process.
constexpr int64_t kIdleCodeBytes = 4 << 20;

struct Status {
  int64_t resident = 0;
  int64_t most_resident = 0;
  int64_t of_files = 0;
};

// Zeros where /proc cannot be read.
Status read_status() {
  static const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  std::array<char, 8192> text{};
  if (pread(file, text.data(), text.size() - 1, 0) <= 0) return {};
  const auto field = [&](const char* name) -> int64_t {
    const char* line = std::strstr(text.data(), name);
    return line == nullptr ? 0 : std::strtoll(line + std::strlen(name), nullptr, 10) * 1024;
  };
  return {field("\nVmRSS:"), field("\nVmHWM:"), field("\nRssFile:")};
}

Status idle;
std::atomic<bool> watched = false;

}  // namespace

void watch_process_memory() {
  idle = read_status();
  watched = idle.resident > 0;
}

std::optional<ProcessMemory> watched_process_memory() {
  if (!watched) return std::nullopt;
  const Status now = read_status();
  const int64_t base = idle.resident + std::clamp<int64_t>(now.of_files - idle.of_files, 0, kIdleCodeBytes);
  return ProcessMemory{std::max<int64_t>(now.resident - base, 0),
                       std::max<int64_t>(now.most_resident - base, 0)};
}

int64_t resident_bytes() { return read_status().resident; }

void return_freed_heap(bool is_urgent) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> next_time;
  static std::atomic<Clock::time_point> next_urgent_time;
  if (Clock::now() < (is_urgent ? next_urgent_time : next_time).load()) return;
  const Clock::time_point began = Clock::now();
  next_time = began + std::chrono::seconds(1);
  malloc_trim(0);
  next_urgent_time =
      Clock::now() + std::min<Clock::duration>(10 * (Clock::now() - began), std::chrono::milliseconds(20));
}

}  // namespace headrace
