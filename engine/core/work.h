#pragma once

#include <chrono>
#include <ctime>
#include <functional>

#include "core/memory.h"

namespace headrace {

class AccessObserver;

// How code deep inside a run is stopped and how it waits. The runtime implements it.
class WorkControl {
 public:
  virtual ~WorkControl() = default;
  virtual bool cancelled() const = 0;
  // Returns early when cancelled, and lets another thread compute meanwhile.
  virtual void wait_for(std::chrono::nanoseconds duration) = 0;
  // See blocking(). lend_cpu() returns what to give to reclaim_cpu(), which may throw Cancelled.
  virtual void* lend_cpu() { return nullptr; }
  virtual void reclaim_cpu(void* /*lent*/) {}
};

// The run that the calling thread is working for. Outside a run it is empty, and the functions below still
// work.
struct WorkContext {
  WorkControl* control = nullptr;
  MemoryAccount memory;
  AccessObserver* files = nullptr;  // told of each file that is read
};

const WorkContext& current_work();

// Sets the calling thread's context while in scope. Code that hands work to another thread creates one there,
// with a copy of its own context.
class WorkScope {
 public:
  explicit WorkScope(const WorkContext& context);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

 private:
  WorkContext outer_;
};

// Runs `wait`, which blocks on a network or a device, and lets another thread compute meanwhile.
template <typename Wait>
void blocking(Wait wait) {
  WorkControl* control = current_work().control;
  void* lent = control != nullptr ? control->lend_cpu() : nullptr;
  try {
    wait();
  } catch (...) {
    if (lent != nullptr) control->reclaim_cpu(lent);
    throw;
  }
  if (lent != nullptr) control->reclaim_cpu(lent);
}

// Calls `wait(0)` to `wait(count - 1)` in parallel. It rethrows the failure with the lowest index.
void wait_for_all(size_t count, const std::function<void(size_t)>& wait, size_t most_at_once = 32);

// Cheap. Anything that can run for more than a few milliseconds calls it regularly.
void throw_if_cancelled();

// Sleeps, or throws Cancelled.
void wait_for(std::chrono::nanoseconds duration);
void wait_for_milliseconds(double milliseconds);

// The CPU time that the calling thread has used so far.
inline double thread_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace headrace
