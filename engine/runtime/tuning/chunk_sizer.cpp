#include "runtime/tuning/chunk_sizer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/streams/stream.h"

namespace headrace {
namespace {

constexpr int64_t kFastestGrowth = 4;
constexpr double kHandOverNanoseconds = 40'000;

// A function with thousands of steps may take as long for one element as for a hundred, which jobs of one
// size never show. So a larger job is tried now and then, and if that makes each element cheaper, jobs get
// longer.
constexpr int64_t kFirstTrial = 8;
constexpr int64_t kLargestTrialBytes = 4096;
constexpr double kGainFromSize = 0.7;  // calls that run side by side take up to twice as long as one alone
constexpr int64_t kLongestAimNanoseconds = 64'000'000;

bool is_trial(uint64_t piece) { return piece >= kFirstTrial && piece - std::bit_floor(piece) < 2; }

}  // namespace

void ChunkSizer::Sample::finish(int64_t elements, size_t bytes) {
  sizer_.note(elements, bytes, std::chrono::nanoseconds(std::chrono::steady_clock::now() - began_).count());
}

void ChunkSizer::note(int64_t elements, size_t bytes, int64_t nanoseconds) {
  const int64_t pieces = ++pieces_;
  const double cost = static_cast<double>(nanoseconds) / static_cast<double>(elements);
  if (pieces > kFirstTrial && nanoseconds > aim_ / 2 && cost < kGainFromSize * least_element_nanoseconds_)
    aim_ = std::min(kFastestGrowth * nanoseconds, kLongestAimNanoseconds);
  least_element_nanoseconds_ = std::min(cost, least_element_nanoseconds_.load());

  const int64_t each_bytes =
      std::max({int64_t{1}, static_cast<int64_t>(bytes) / elements, element_bytes() * 15 / 16});
  const int64_t current = this->elements();
  int64_t by_time = std::max<int64_t>(aim_ * elements / std::max<int64_t>(nanoseconds, 1), 1);
  // A short job is mostly overhead, so its time is no reason to shrink the next one.
  if (nanoseconds < policy::kJobNanoseconds / 16) by_time = std::max(by_time, current);
  if (is_trial(pieces) && each_bytes <= kLargestTrialBytes && nanoseconds < kLongestAimNanoseconds / 2)
    by_time *= kFastestGrowth;
  const int64_t ideal =
      std::min({by_time, policy::kJobBytes / each_bytes, std::max(current, elements * kFastestGrowth)});
  elements_.store(std::clamp<int64_t>(ideal, 1, kMaxChunkElements), std::memory_order_relaxed);
  element_bytes_.store(each_bytes, std::memory_order_relaxed);
  // A running mean, so that one cheap element among costly ones does not move the next job to the driver
  // thread.
  const double before = element_nanoseconds_.load(std::memory_order_relaxed);
  element_nanoseconds_.store(std::isinf(before) ? cost : std::max(cost, (before + cost) / 2),
                             std::memory_order_relaxed);
}

bool ChunkSizer::is_quick(int64_t elements) const {
  return element_nanoseconds_.load(std::memory_order_relaxed) * static_cast<double>(elements) <
         kHandOverNanoseconds;
}

}  // namespace headrace
