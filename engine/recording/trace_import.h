#pragma once

#include "recording/recording.h"

namespace headrace {

inline constexpr int64_t kMaxTraceBytes = int64_t{2} << 30;

// By its first bytes. False for a file that cannot be read.
bool looks_like_trace(const std::string& path);

// What to_trace_json wrote. These throw Error, and take about a second for a million spans.
Recording parse_trace(std::string_view json);
Recording load_trace(const std::string& path);

}  // namespace headrace
