#include "runtime/scheduling/control.h"

#include <sys/resource.h>

#include <algorithm>
#include <cassert>

#include "core/error.h"
#include "profile/activity.h"

namespace headrace {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Semaphore* held_cpu = nullptr;
thread_local CpuSlot::Times turn_times;

// Reading from the page cache or faulting pages in takes time too, but on a core, and with no sleep.
struct Moment {
  static Moment now() {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return {Clock::now(), thread_cpu_seconds(), usage.ru_nvcsw};
  }

  Clock::time_point time;
  double cpu_seconds;
  int64_t sleeps;
};

thread_local Moment lent_at;

double seconds_since(Clock::time_point then) {
  return std::chrono::duration<double>(Clock::now() - then).count();
}

void take_cpu(Semaphore& cpus) {
  const auto began = Clock::now();
  cpus.acquire();
  turn_times.queued += seconds_since(began);
  held_cpu = &cpus;
}

}  // namespace

void StopControl::wait_for(std::chrono::nanoseconds duration) {
  void* lent = lend_cpu();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop_, duration, [] { return false; });
  if (lent != nullptr) reclaim_cpu(lent);
}

void* StopControl::lend_cpu() {
  Semaphore* cpus = std::exchange(held_cpu, nullptr);
  if (cpus == nullptr) return nullptr;
  cpus->release();
  lent_at = Moment::now();
  return cpus;
}

void StopControl::reclaim_cpu(void* lent) {
  if (const Moment now = Moment::now(); now.sleeps > lent_at.sleeps)
    turn_times.lent += std::max(seconds_since(lent_at.time) - (now.cpu_seconds - lent_at.cpu_seconds), 0.0);
  take_cpu(*static_cast<Semaphore*>(lent));
}

std::stop_token StopControl::current_token() {
  const auto* control = dynamic_cast<const StopControl*>(current_work().control);
  return control != nullptr ? control->stop_ : std::stop_token();
}

void Semaphore::acquire() {
  std::unique_lock lock(mutex_);
  if (free_ == 0) {
    if (!released_.wait(lock, StopControl::current_token(), [&] { return free_ > 0; })) throw Cancelled();
  }
  --free_;
}

void Semaphore::release() {
  const std::lock_guard lock(mutex_);
  ++free_;
  released_.notify_one();
}

int Semaphore::free() const {
  const std::lock_guard lock(mutex_);
  return free_;
}

void Notifier::notify() {
  const std::lock_guard lock(mutex_);
  news_ = true;
  notified_.notify_one();
}

void Notifier::wait() {
  const Activity waiting = Activity::idle();
  std::unique_lock lock(mutex_);
  if (!notified_.wait(lock, StopControl::current_token(), [&] { return news_; })) throw Cancelled();
  news_ = false;
}

CpuSlot::CpuSlot(Semaphore& cpus) {
  assert(held_cpu == nullptr);
  const Activity queueing = Activity::idle();
  turn_times = {};
  take_cpu(cpus);
}

CpuSlot::Times CpuSlot::times() { return turn_times; }

CpuSlot::~CpuSlot() {
  if (Semaphore* cpus = std::exchange(held_cpu, nullptr)) cpus->release();
}

}  // namespace headrace
