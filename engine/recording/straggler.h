#pragma once

#include <span>

#include "profile/report.h"

namespace headrace {

struct Straggler {
  int place = -1;  // among the reports; -1 if the ranks are alike
  std::string verdict;
};

// The rank that holds a job's others up, going by a report from each.
Straggler find_straggler(std::span<const Report* const> ranks);

}  // namespace headrace
