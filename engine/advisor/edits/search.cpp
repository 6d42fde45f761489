#include "advisor/edits/search.h"

#include <algorithm>

#include "core/work.h"

namespace headrace::advisor {
namespace {

constexpr size_t kMostSteps = 12;
// Trying pairs takes the square of this many forecasts.
constexpr size_t kMostFirstsOfPairs = 16;

// Below these, a gain is within the model's error, or not worth the edit.
constexpr double kLeastSpeedup = 1.04;
constexpr double kLeastSpeedupAtAPrice = 1.1;  // for an edit that adds a cache or changes the elements
constexpr double kLeastSecondsSaved = 0.005;
constexpr double kLeastBytesSaved = 4 << 20;
constexpr double kMostMemoryKept = 0.75;
constexpr double kTiedSpeed = 1.02;

// By an edit's summary, why it may change the elements of the saved file.
using Doubts = std::map<std::string, std::string>;

class Search {
 public:
  Search(const Opportunities& opportunities, const Doubts& doubts, double budget, bool may_change_elements)
      : opportunities_(opportunities),
        doubts_(doubts),
        budget_(budget),
        may_change_elements_(may_change_elements) {}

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
    for (Proposal& proposal : propose(draft, opportunities_)) {
      throw_if_cancelled();
      if (proposal.changes.empty() && doubts_.contains(proposal.summary))
        proposal.changes = doubts_.at(proposal.summary);
      if (!proposal.changes.empty() && !may_change_elements_) continue;
      const Forecast after = forecast(proposal.draft.graph());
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
    const bool rearranges = step.proposal.kind != "prefetch" && step.proposal.kind != "cache" &&
                            !step.proposal.kind.starts_with("parallel");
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

  const Opportunities& opportunities_;
  const Doubts& doubts_;
  double budget_;
  bool may_change_elements_;
};

// The steps of `more` that come before any change to the elements.
std::vector<const Proposal*> unmarked(const std::vector<Step>& earlier, const std::vector<Step>& more) {
  const auto is_marked = [](const Step& step) { return !step.proposal.changes.empty(); };
  std::vector<const Proposal*> edits;
  if (std::any_of(earlier.begin(), earlier.end(), is_marked)) return edits;
  for (auto step = more.begin(); step != more.end() && !is_marked(*step); ++step)
    edits.push_back(&step->proposal);
  return edits;
}

}  // namespace

Forecast forecast(const CostGraph& graph) {
  const std::vector<Output> outputs = outputs_of(graph);
  const Timing timing = predict_timing(graph, outputs);
  const Footprint footprint = predict_footprint(graph, outputs, timing);
  return {timing.seconds, footprint.total, footprint.unthrottled};
}

std::vector<Step> choose_steps(const Draft& draft, const Opportunities& opportunities, SavedFile& saved) {
  std::vector<Step> steps;
  Doubts doubts;
  for (const bool may_change_elements : {false, true}) {
    const Search search(opportunities, doubts, draft.graph().memory_budget, may_change_elements);
    while (steps.size() < kMostSteps) {
      const Draft& latest = steps.empty() ? draft : steps.back().proposal.draft;
      std::vector<Step> more = search.next(latest, forecast(latest.graph()));
      if (more.empty()) break;
      if (const Proposal* doubted = saved.follow(unmarked(steps, more))) {
        doubts[doubted->summary] = saved.doubt();
        continue;
      }
      std::move(more.begin(), more.end(), std::back_inserter(steps));
    }
  }
  return steps;
}

}  // namespace headrace::advisor
