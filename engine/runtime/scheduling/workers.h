#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace headrace {

// A run's threads. Tasks must not throw, and must all have ended before it is destroyed.
class Workers {
 public:
  explicit Workers(int compute_threads);
  ~Workers();

  // Runs the task on oneTBB. It must never block on a stream.
  void compute(std::function<void()> task);
  // Runs the task at once on a thread that may block. Threads are added as needed.
  void wait(std::function<void()> task);

 private:
  struct Arena;

  void serve();

  std::unique_ptr<Arena> arena_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  size_t idle_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace headrace
