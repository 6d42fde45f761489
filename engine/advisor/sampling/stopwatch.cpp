#include "advisor/sampling/stopwatch.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "core/work.h"
#include "python/calls.h"

namespace headrace::advisor {
namespace {

// No wait is this short, and the kernel's clocks take microseconds to read.
constexpr double kShortestWait = 20e-6;

// With what Python workers have done for it.
double cpu_seconds_with_workers() {
  return thread_cpu_seconds() + python::spent_for_this_thread().cpu_seconds;
}

}  // namespace

Stopwatch::Stopwatch()
    : scheduler_("/proc/thread-self/schedstat"),
      cpu_(cpu_seconds_with_workers()),
      queued_(queued_seconds()) {}

double Stopwatch::queued_seconds() {
  int64_t running = 0;
  int64_t queued = 0;
  scheduler_.seekg(0) >> running >> queued;
  return static_cast<double>(queued) * 1e-9 + python::spent_for_this_thread().queued_seconds;
}

Cost Stopwatch::lap() {
  const auto now = std::chrono::steady_clock::now();
  const double elapsed = std::chrono::duration<double>(now - std::exchange(lapped_, now)).count();
  if (elapsed < kShortestWait) {
    cpu_ += elapsed;
    return {.cpu = elapsed};
  }
  const double cpu_before = std::exchange(cpu_, cpu_seconds_with_workers());
  Cost cost{.cpu = std::clamp(cpu_ - cpu_before, 0.0, elapsed)};
  if (elapsed - cost.cpu > kShortestWait) {
    const double queued_before = std::exchange(queued_, queued_seconds());
    cost.wait = std::max(0.0, elapsed - cost.cpu - (queued_ - queued_before));
  }
  return cost;
}

}  // namespace headrace::advisor
