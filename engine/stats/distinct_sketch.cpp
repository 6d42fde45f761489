#include "stats/distinct_sketch.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace headrace::stats {
namespace {

constexpr size_t kBuckets = 4096;
constexpr size_t kMostCountedExactly = 100'000;

}  // namespace

void DistinctSketch::add(std::string_view value) {
  const uint64_t hash = XXH3_64bits(value.data(), value.size());
  if (ranks.empty() || is_exact()) hashes.insert(hash);
  if (hashes.size() > kMostCountedExactly) hashes = decltype(hashes)();
  ranks.resize(kBuckets);
  uint8_t& rank = ranks[hash % kBuckets];
  rank = std::max(rank, static_cast<uint8_t>(std::countl_zero(hash) + 1));
}

int64_t DistinctSketch::estimate() const {
  if (ranks.empty() || is_exact()) return std::ssize(hashes);
  constexpr double kSize = kBuckets;
  constexpr double kCorrection = 0.7213 / (1 + 1.079 / kSize);
  double total = 0;
  for (const uint8_t rank : ranks) total += std::ldexp(1.0, -rank);
  const double estimate = kCorrection * kSize * kSize / total;
  const auto unused = static_cast<double>(std::ranges::count(ranks, 0));
  // While many buckets are unused, linear counting is more accurate.
  return std::llround(estimate < 2.5 * kSize && unused > 0 ? kSize * std::log(kSize / unused) : estimate);
}

}  // namespace headrace::stats
