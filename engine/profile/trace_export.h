#pragma once

#include <string>

#include "profile/profile.h"

namespace headrace {

// The run in Chrome's trace event format, which Perfetto opens: a track for each row, and a memory counter.
std::string to_trace_json(const Profile& profile);

}  // namespace headrace
