#pragma once

#include <algorithm>

#include "runtime/streams/stream.h"
#include "runtime/tuning/tuned_parameter.h"

// How the runtime divides up work and sizes its buffers. The performance model predicts from the same rules.
namespace headrace::policy {

// A job is the elements that one call of a function gets.
inline constexpr int64_t kJobNanoseconds = 1'000'000;
inline constexpr int64_t kPythonJobNanoseconds = 5'000'000;  // a round trip to a worker costs about 0.1 ms
inline constexpr int64_t kJobBytes = 2 << 20;

// Whether a function's calls wait for storage, and so gain from more calls than there are cores. The limit is
// longer than reading a photo from the page cache, and shorter than reading one from a disk or a network.
inline bool call_waits(double waited_seconds_per_element) { return waited_seconds_per_element > 300e-6; }
// A Python worker is a whole process, so it must be idle for a good share of its time.
inline bool worker_waits(double cpu_seconds, double waited_seconds) {
  return waited_seconds >= cpu_seconds / 4;
}

// The automatic settings.
inline TunedParameter::Options waiting_calls(int cores) {
  return {.start = std::clamp(2 * cores, 16, 256), .least = 1, .most = 1024};
}
inline TunedParameter::Options python_workers(int cores) {
  return {.start = std::min(cores, 4), .least = 1, .most = std::max(2 * cores, 32)};
}
inline TunedParameter::Options prefetch_buffer() { return {.least = 1, .quick_bytes = 4 << 20}; }
inline TunedParameter::Options branch_buffer(int64_t block_length) {
  const int64_t block = std::min(block_length, kMaxChunkElements);
  return {.start = 2 * block, .least = block, .most = 2 * kMaxChunkElements, .quick_bytes = 1 << 20};
}
inline int64_t most_bytes_of_a_setting(int64_t memory_budget) { return memory_budget / 4; }

// A pass over fewer bytes of records starts no thread, which matters to an interleave over thousands of
// files.
inline constexpr size_t kBytesBeforeParsers = size_t{1} << 20;
inline constexpr size_t kBytesAheadPerParser = size_t{1} << 20;
// One thread cuts the blocks, and cannot keep more than 16 busy. An interleave's branches overlap already.
inline int parsers(int cores, bool in_branch) { return std::min(cores, in_branch ? 4 : 16); }

// What decides whether two maps run as one.
struct MapSettings {
  bool fusable = false;
  int64_t calls = 0;  // 0 for auto
  bool keeps_order = true;
  bool skips_errors = false;
  bool on_gpu = false;
};

// Skipping in the first map would shift the positions that the second draws by, so such a pair stays apart.
inline bool fuses(const MapSettings& first, const MapSettings& second) {
  return first.fusable && second.fusable && !first.skips_errors && !first.on_gpu &&
         first.keeps_order == second.keeps_order && first.calls == second.calls;
}

}  // namespace headrace::policy
