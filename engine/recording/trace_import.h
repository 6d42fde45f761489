#pragma once

#include "recording/recording.h"

namespace headrace {

inline constexpr int64_t kMaxTraceBytes = int64_t{2} << 30;

// Judges by the first bytes. Returns false for a file that cannot be read.
bool looks_like_trace(const std::string& path);

// These read what to_trace_json() wrote. They throw Error, and take about a second for a million spans.
Recording parse_trace(std::string_view json);
Recording load_trace(const std::string& path);

}  // namespace headrace
