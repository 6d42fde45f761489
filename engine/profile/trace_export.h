#pragma once

#include <string>

#include "profile/profile.h"

namespace headrace {

inline constexpr int kTraceVersion = 1;

// The pipeline file that a run was made from.
struct PipelineCopy {
  std::string text;  // empty if it is not known
  std::string path;  // absolute: where its relative paths start
};

// The run in Chrome's trace event format, which Perfetto opens: a track for each row, and a memory counter.
// What only the designer reads follows the events, under the key `headrace`.
std::string to_trace_json(const Profile& profile, const PipelineCopy& pipeline = {});

}  // namespace headrace
