#include "core/work.h"

#include <algorithm>
#include <thread>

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

}  // namespace headrace
