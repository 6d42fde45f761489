#pragma once

#include "stats/statistics.h"

namespace headrace::stats {

// A member for each field, under its name. Throws Error if one has the name of the member with the version.
std::string to_json(const Statistics& statistics);

// All that is needed to go on later and end with the same bits.
std::string save_state(const Statistics& statistics);
// Throws Error if that is not what it is given.
Statistics load_state(std::string_view saved);

}  // namespace headrace::stats
