#include "core/work.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "core/error.h"

namespace headrace {
namespace {

thread_local WorkContext this_thread_work;

}  // namespace

const WorkContext& current_work() { return this_thread_work; }

WorkScope::WorkScope(const WorkContext& context) : outer_(std::exchange(this_thread_work, context)) {}
WorkScope::~WorkScope() { this_thread_work = outer_; }

void throw_if_cancelled() {
  if (this_thread_work.control != nullptr && this_thread_work.control->cancelled()) throw Cancelled();
}

void wait_for(std::chrono::nanoseconds duration) {
  if (this_thread_work.control == nullptr) return std::this_thread::sleep_for(duration);
  this_thread_work.control->wait_for(duration);
  throw_if_cancelled();
}

void wait_for_milliseconds(double milliseconds) {
  constexpr double kLongest = 1e12;  // keeps the deadline within the clock's range
  if (milliseconds > 0) {
    wait_for(std::chrono::nanoseconds(static_cast<int64_t>(std::min(milliseconds, kLongest) * 1e6)));
  }
}

void wait_for_all(size_t count, const std::function<void(size_t)>& wait, size_t most_at_once) {
  if (count == 1) return wait(0);
  const WorkContext context = current_work();
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  const auto run_tasks = [&] {
    const WorkScope scope(context);
    for (size_t index = 0; (index = next++) < count;) {
      try {
        wait(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  blocking([&] {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min(count, most_at_once)) threads.emplace_back(run_tasks);
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace headrace
