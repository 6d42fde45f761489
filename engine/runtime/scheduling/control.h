#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

#include "core/work.h"

namespace headrace {

// Implements cancelling and waiting with a stop token.
class StopControl : public WorkControl {
 public:
  explicit StopControl(std::stop_token stop) : stop_(std::move(stop)) {}

  bool cancelled() const override { return stop_.stop_requested(); }
  void wait_for(std::chrono::nanoseconds duration) override;
  void* lend_cpu() override;
  void reclaim_cpu(void* lent) override;

  // The token under which the calling thread works.
  static std::stop_token current_token();

 private:
  std::stop_token stop_;
};

// A counting semaphore whose wait can be cancelled.
class Semaphore {
 public:
  explicit Semaphore(int count) : free_(count) {}

  // Throws Cancelled.
  void acquire();
  void release();
  int free() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any released_;
  int free_;
};

class SemaphoreGuard {
 public:
  explicit SemaphoreGuard(Semaphore& permits) : permits_(permits) { permits_.acquire(); }
  SemaphoreGuard(const SemaphoreGuard&) = delete;
  SemaphoreGuard& operator=(const SemaphoreGuard&) = delete;
  ~SemaphoreGuard() { permits_.release(); }

 private:
  Semaphore& permits_;
};

// Lets one thread wait until any of several others notifies it.
class Notifier {
 public:
  void notify();
  // Returns once there has been a notify() since the last wait. Throws Cancelled.
  void wait();

 private:
  std::mutex mutex_;
  std::condition_variable_any notified_;
  bool news_ = false;
};

// Holds one of the run's CPUs, on whatever thread. It is released while the thread sleeps, so that --threads
// limits computing and not waiting.
class CpuSlot {
 public:
  explicit CpuSlot(Semaphore& cpus);
  CpuSlot(const CpuSlot&) = delete;
  CpuSlot& operator=(const CpuSlot&) = delete;
  ~CpuSlot();

  struct Times {
    double lent = 0;    // seconds that it slept, or waited for storage
    double queued = 0;  // seconds that it waited for a CPU
  };
  // The times of the calling thread's slot so far.
  static Times times();
};

// A token that is stopped after some time, or as soon as the caller's is.
class Deadline {
 public:
  Deadline(double seconds, const std::stop_token& outer)
      : with_outer_(outer, [this] { source_.request_stop(); }),
        timer_([this, seconds](const std::stop_token& over) {
          StopControl(over).wait_for(std::chrono::nanoseconds(static_cast<int64_t>(seconds * 1e9)));
          source_.request_stop();
        }) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> with_outer_;
  std::jthread timer_;
};

}  // namespace headrace
