#include "recording/straggler.h"

#include <algorithm>

#include "core/text.h"

namespace headrace {
namespace {

// How much of a step the worst rank must lose beside the typical one.
constexpr double kLeastShareOfAStep = 0.15;

// Both leave out the start, in which ranks differ by chance.
double wait_each(const Report& report) {
  return std::max(0.0, report.consumer_wait_seconds - report.first_element_seconds) /
         static_cast<double>(std::max<int64_t>(report.elements - 1, 1));
}
double time_each(const Report& report) {
  return (report.seconds - report.first_element_seconds) /
         static_cast<double>(std::max<int64_t>(report.elements, 1));
}

}  // namespace

// Ranks that exchange gradients all take as long for a step, so it is the wait for input that tells them
// apart.
Straggler find_straggler(std::span<const Report* const> ranks) {
  if (ranks.size() < 2) return {};
  for (const auto measure : {wait_each, time_each}) {
    std::vector<double> values;
    for (const Report* report : ranks) values.push_back(measure(*report));
    const int worst = static_cast<int>(std::ranges::max_element(values) - values.begin());
    const Report& report = *ranks[worst];
    std::ranges::sort(values);
    const double typical = values[(values.size() - 1) / 2];
    if (values.back() - typical <= kLeastShareOfAStep * time_each(report)) continue;
    const std::string figures = fmt::format("{} a step, against {} on the others",
                                            format_seconds(values.back()), format_seconds(typical));
    if (measure == time_each)
      return {worst, fmt::format("Rank {} is the straggler: it takes {}, though its input keeps up as well.",
                                 report.rank, figures)};
    return {worst, fmt::format("Rank {} is the straggler: it waits for its input {}. {}", report.rank,
                               figures, report.verdict)};
  }
  return {.verdict = "No rank holds the others up."};
}

}  // namespace headrace
