#pragma once

#include "advisor/edits/saved_file.h"
#include "model/memory_model.h"

namespace headrace::advisor {

struct Forecast {
  double seconds = 0;
  double bytes = 0;
  double unthrottled_bytes = 0;
};

Forecast forecast(const CostGraph& graph);

struct Step {
  Proposal proposal;
  Forecast after;
};

// The edits worth making, each on top of those before it. Those that keep the elements come first. It stops
// at a limit on its steps, and throws only Cancelled.
std::vector<Step> choose_steps(const Draft& draft, const Opportunities& opportunities, SavedFile& saved);

}  // namespace headrace::advisor
