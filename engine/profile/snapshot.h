#pragma once

#include "profile/visits.h"

namespace headrace {

// Part or all of a profile, as a value: what a trace file holds, and what a watched job sends.
struct ProfileSnapshot {
  Report report;
  bool finished = false;
  Timeline timeline;  // without what is still under way
  std::vector<ThreadLane> threads;
  std::vector<MemorySample> samples;
  std::vector<std::vector<Visit>> visits;  // for each node
};

// Validates an excerpt that came from outside this process. Throws Error unless a Profile with so many nodes
// can absorb it.
void check_excerpt(const ProfileSnapshot& excerpt, size_t nodes);

// Unlike to_json(), this writes every member. Decoding throws Error, and gives absent members their defaults.
std::string encode_report(const Report& report);
Report decode_report(std::string_view json);

}  // namespace headrace
