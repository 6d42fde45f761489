#pragma once

#include <chrono>
#include <fstream>

namespace headrace::advisor {

// Seconds of a core, and seconds of waiting for storage, a network or a timer.
struct Cost {
  double cpu = 0;
  double wait = 0;

  double total() const { return cpu + wait; }
  Cost operator+(const Cost& other) const { return {cpu + other.cpu, wait + other.wait}; }
  Cost operator*(double factor) const { return {cpu * factor, wait * factor}; }
  Cost& operator+=(const Cost& other) { return *this = *this + other; }
};

// Times the thread that made it. Time spent queueing for a core is left out, so that other programs on the
// machine do not make computing look like waiting.
class Stopwatch {
 public:
  Stopwatch();

  // Since the last lap.
  Cost lap();

 private:
  double queued_seconds();

  std::ifstream scheduler_;
  double cpu_;
  double queued_;
  std::chrono::steady_clock::time_point lapped_ = std::chrono::steady_clock::now();
};

}  // namespace headrace::advisor
