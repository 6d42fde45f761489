#pragma once

#include "stats/statistics.h"

// Ready-made functions for tables. Each throws Error if no column suits it.
namespace headrace::ui {

std::string selecting_function(const std::vector<std::string>& columns);
// Numbers get a mean of 0 and a deviation of 1, and a gap becomes 0. Labels and ids stay as they are.
std::string scaling_function(const stats::Statistics& statistics);
// A text becomes its place among its column's values. One that they lack gets the next number.
std::string encoding_function(const stats::Statistics& statistics);

}  // namespace headrace::ui
