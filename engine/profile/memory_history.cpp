#include "profile/memory_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace headrace {
namespace {

int64_t total(const MemorySample& sample) {
  return std::accumulate(sample.bytes.begin(), sample.bytes.end(), int64_t{0});
}

std::vector<MemorySample> fullest_per_cell(std::span<const MemorySample> samples, double cell) {
  if (cell <= 0) return {samples.begin(), samples.end()};
  std::vector<MemorySample> kept;
  for (auto first = samples.begin(); first != samples.end();) {
    const double cell_end = (std::floor(first->seconds / cell) + 1) * cell;
    const auto last = std::find_if(first + 1, samples.end(),
                                   [&](const MemorySample& next) { return next.seconds >= cell_end; });
    kept.push_back(
        *std::max_element(first, last, [](const auto& a, const auto& b) { return total(a) < total(b); }));
    first = last;
  }
  return kept;
}

}  // namespace

void MemoryHistory::append(MemorySample sample) {
  samples_.push_back(std::move(sample));
  if (samples_.size() < max_samples_) return;
  const auto older = std::span(samples_).first(samples_.size() * 3 / 4);
  const double cell =
      (older.back().seconds - older.front().seconds) / (static_cast<double>(older.size()) / 3);
  std::vector<MemorySample> thinned = fullest_per_cell(older, cell);
  std::move(samples_.begin() + static_cast<ptrdiff_t>(older.size()), samples_.end(),
            std::back_inserter(thinned));
  samples_ = std::move(thinned);
}

std::vector<MemorySample> MemoryHistory::slice(double from, double to, int points) const {
  const auto first = std::partition_point(samples_.begin(), samples_.end(),
                                          [&](const MemorySample& sample) { return sample.seconds < from; });
  const auto last = std::partition_point(first, samples_.end(),
                                         [&](const MemorySample& sample) { return sample.seconds <= to; });
  std::vector<MemorySample> result = fullest_per_cell({first, last}, (to - from) / std::max(points, 1));
  if (first != samples_.begin()) result.insert(result.begin(), *(first - 1));
  if (last != samples_.end()) result.push_back(*last);
  return result;
}

std::vector<MemorySample> MemoryHistory::after(double seconds) const {
  return {std::ranges::lower_bound(samples_, seconds, {}, &MemorySample::seconds), samples_.end()};
}

}  // namespace headrace
