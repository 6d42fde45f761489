#include "runtime/scheduling/workers.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include "core/error.h"

namespace headrace {
namespace {

constexpr size_t kMaxWaitingThreads = 8192;

}  // namespace

struct Workers::Arena {
  // oneTBB keeps one place for a calling thread, and none of ours joins in, so ask for one more.
  explicit Arena(int threads)
      : limit(tbb::global_control::max_allowed_parallelism,
              std::max(threads, tbb::info::default_concurrency()) + 1),
        arena(threads, 0) {}

  tbb::global_control limit;
  tbb::task_arena arena;
};

Workers::Workers(int compute_threads) : arena_(std::make_unique<Arena>(compute_threads)) {}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::compute(std::function<void()> task) {
#ifdef __SANITIZE_THREAD__  // which cannot see how the system's oneTBB hands work over
  wait(std::move(task));
#else
  arena_->arena.enqueue(std::move(task));
#endif
}

void Workers::wait(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= idle_) {
    if (threads_.size() == kMaxWaitingThreads) {
      fail("more than {} things are waiting at once. Lower cycle_length or num_parallel_calls.",
           kMaxWaitingThreads);
    }
    try {
      threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error& error) {
      fail("cannot start a thread: {}. Lower cycle_length or num_parallel_calls.", error.code().message());
    }
    ++idle_;
  }
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void Workers::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [&] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    task();
    lock.lock();
    ++idle_;
  }
}

}  // namespace headrace
