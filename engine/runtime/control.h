#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "core/work.h"

namespace headrace {

// Cancelling and waiting by a stop token.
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

// A number of turns that threads wait for.
class Permits {
 public:
  explicit Permits(int count) : free_(count) {}

  // Throws Cancelled.
  void acquire();
  void release();
  int free() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any released_;
  int free_;
};

class Permit {
 public:
  explicit Permit(Permits& permits) : permits_(permits) { permits_.acquire(); }
  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;
  ~Permit() { permits_.release(); }

 private:
  Permits& permits_;
};

// Lets one thread wait for whichever of several others has news first.
class Doorbell {
 public:
  void ring();
  // Returns once it has rung since the last wait. Throws Cancelled.
  void wait();

 private:
  std::mutex mutex_;
  std::condition_variable_any rung_;
  bool news_ = false;
};

// A turn at one of the run's CPUs, on whatever thread. It is given up while the thread sleeps, which is how
// --threads limits computing and not waiting.
class ComputeTurn {
 public:
  explicit ComputeTurn(Permits& cpus);
  ComputeTurn(const ComputeTurn&) = delete;
  ComputeTurn& operator=(const ComputeTurn&) = delete;
  ~ComputeTurn();

  struct Times {
    double lent = 0;    // seconds that it slept, or waited for storage
    double queued = 0;  // seconds that it waited for a CPU
  };
  // Of the calling thread's turn, so far.
  static Times times();
};

}  // namespace headrace
