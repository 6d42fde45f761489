#pragma once

#include <chrono>
#include <fstream>

#include "model/cost_graph.h"

namespace headrace::advisor {

using namespace model;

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
