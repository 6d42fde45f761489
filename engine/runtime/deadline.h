#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "runtime/control.h"

namespace headrace {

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
