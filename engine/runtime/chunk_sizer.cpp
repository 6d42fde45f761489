#include "runtime/chunk_sizer.h"

#include <algorithm>
#include <cmath>

#include "runtime/pace.h"
#include "runtime/stream.h"

namespace headrace {
namespace {

constexpr int64_t kFastestGrowth = 4;
constexpr double kHandOverNanoseconds = 40'000;

}  // namespace

void ChunkSizer::Sample::finish(int64_t elements, size_t bytes) {
  const int64_t nanoseconds = std::chrono::nanoseconds(std::chrono::steady_clock::now() - began_).count();
  const int64_t element_bytes =
      std::max({int64_t{1}, static_cast<int64_t>(bytes) / elements, sizer_.element_bytes() * 15 / 16});
  const int64_t current = sizer_.elements();
  int64_t by_time = pace::kJobNanoseconds * elements / std::max<int64_t>(nanoseconds, 1);
  // A short piece is mostly overhead, so being quick enough itself is all that it can show.
  if (nanoseconds < pace::kJobNanoseconds / 16) by_time = std::max(by_time, current);
  const int64_t ideal =
      std::min({by_time, pace::kJobBytes / element_bytes, std::max(current, elements * kFastestGrowth)});
  sizer_.elements_.store(std::clamp<int64_t>(ideal, 1, kMaxChunkElements), std::memory_order_relaxed);
  sizer_.element_bytes_.store(element_bytes, std::memory_order_relaxed);
  // A running mean, so that one cheap element among dear ones does not put the next on the driver.
  const double cost = static_cast<double>(nanoseconds) / static_cast<double>(elements);
  const double before = sizer_.element_nanoseconds_.load(std::memory_order_relaxed);
  sizer_.element_nanoseconds_.store(std::isinf(before) ? cost : std::max(cost, (before + cost) / 2),
                                    std::memory_order_relaxed);
}

bool ChunkSizer::is_quick(int64_t elements) const {
  return element_nanoseconds_.load(std::memory_order_relaxed) * static_cast<double>(elements) <
         kHandOverNanoseconds;
}

}  // namespace headrace
