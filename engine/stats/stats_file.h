#pragma once

#include "stats/statistics.h"

namespace headrace::stats {

// The file has a member for each field. Throws Error if a field has the name of the member that holds the
// version.
std::string to_json(const Statistics& statistics);

// Everything needed to resume later and get a bit-identical result.
std::string save_state(const Statistics& statistics);
// Reads what save_state() wrote. Throws Error if it is damaged.
Statistics load_state(std::string_view saved);

}  // namespace headrace::stats
