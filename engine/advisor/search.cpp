#include "advisor/search.h"

#include <algorithm>

#include "core/work.h"

namespace headrace::advisor {
namespace {

constexpr size_t kMostSteps = 12;
// Pairs take the square of this many forecasts.
constexpr size_t kMostFirstsOfPairs = 16;

// Below these, a gain is within the model's error, or not worth the edit.
constexpr double kLeastSpeedup = 1.04;
constexpr double kLeastSpeedupAtAPrice = 1.1;  // of a cache, or of other elements
constexpr double kLeastSecondsSaved = 0.005;
constexpr double kLeastBytesSaved = 4 << 20;
constexpr double kMostMemoryKept = 0.75;
constexpr double kTiedSpeed = 1.02;

class Search {
 public:
  Search(const Openings& openings, double budget, bool may_change_elements)
      : openings_(openings), budget_(budget), may_change_elements_(may_change_elements) {}

  // One step, or two where neither helps without the other, as when two stages are equally slow.
  std::vector<Step> next(const Draft& draft, const Forecast& now) const {
    std::vector<Step> steps = options(draft, now);
    if (const Step* step = best(steps, now)) return {*step};
    std::erase_if(steps, [&](const Step& step) { return !is_harmless(step, now); });
    steps.erase(steps.begin() + static_cast<ptrdiff_t>(std::min(steps.size(), kMostFirstsOfPairs)),
                steps.end());
    std::vector<Step> pair;
    for (const Step& first : steps) {
      const std::vector<Step> seconds = options(first.proposal.draft, first.after);
      const Step* second = best(seconds, now);
      if (second != nullptr && (pair.empty() || is_better(second->after, pair.back().after)))
        pair = {first, *second};
    }
    return pair;
  }

 private:
  std::vector<Step> options(const Draft& draft, const Forecast& now) const {
    std::vector<Step> steps;
    for (Proposal& proposal : propose(draft, openings_)) {
      throw_if_cancelled();
      if (!proposal.changes.empty() && !may_change_elements_) continue;
      const Forecast after = forecast(proposal.draft.sketch());
      if (after.unthrottled_bytes > std::max(now.unthrottled_bytes, 0.9 * budget_)) continue;
      steps.push_back({std::move(proposal), after});
    }
    return steps;
  }

  static bool is_harmless(const Step& step, const Forecast& now) {
    const std::string& kind = step.proposal.kind;
    return step.after.seconds <= kTiedSpeed * now.seconds &&
           (kind.starts_with("parallel") || kind == "prefetch");
  }

  bool fits(const Forecast& forecast) const { return forecast.unthrottled_bytes <= budget_; }

  static bool saves_memory(const Forecast& after, const Forecast& before) {
    return after.bytes < kMostMemoryKept * before.bytes && before.bytes - after.bytes > kLeastBytesSaved;
  }

  bool is_better(const Forecast& a, const Forecast& b) const {
    if (!fits(a) || !fits(b)) return a.unthrottled_bytes < b.unthrottled_bytes;
    return a.seconds * kTiedSpeed < b.seconds || (a.seconds < kTiedSpeed * b.seconds && saves_memory(a, b));
  }

  bool is_worth(const Step& step, const Forecast& now) const {
    const Forecast& after = step.after;
    if (!fits(now)) return fits(after) || after.unthrottled_bytes < kMostMemoryKept * now.unthrottled_bytes;
    const bool at_a_price =
        step.proposal.kind == "cache" || step.proposal.kind == "split" || !step.proposal.changes.empty();
    const bool faster = now.seconds > (at_a_price ? kLeastSpeedupAtAPrice : kLeastSpeedup) * after.seconds &&
                        now.seconds - after.seconds > kLeastSecondsSaved;
    const bool rearranges = step.proposal.kind != "prefetch" && !step.proposal.kind.starts_with("parallel");
    return faster ||
           (rearranges && after.seconds < kLeastSpeedupAtAPrice * now.seconds && saves_memory(after, now));
  }

  const Step* best(const std::vector<Step>& steps, const Forecast& now) const {
    const Step* best = nullptr;
    for (const Step& step : steps) {
      if (is_worth(step, now) && (best == nullptr || is_better(step.after, best->after))) best = &step;
    }
    return best;
  }

  const Openings& openings_;
  double budget_;
  bool may_change_elements_;
};

}  // namespace

Forecast forecast(const Sketch& sketch) {
  const std::vector<Output> outputs = outputs_of(sketch);
  const Timing timing = predict_timing(sketch, outputs);
  const Footprint footprint = predict_footprint(sketch, outputs, timing);
  return {timing.seconds, footprint.total, footprint.unthrottled};
}

std::vector<Step> choose_steps(const Draft& draft, const Openings& openings) {
  std::vector<Step> steps;
  for (const bool may_change_elements : {false, true}) {
    const Search search(openings, draft.sketch().memory_budget, may_change_elements);
    while (steps.size() < kMostSteps) {
      const Draft& latest = steps.empty() ? draft : steps.back().proposal.draft;
      std::vector<Step> more = search.next(latest, forecast(latest.sketch()));
      if (more.empty()) break;
      std::move(more.begin(), more.end(), std::back_inserter(steps));
    }
  }
  return steps;
}

}  // namespace headrace::advisor
