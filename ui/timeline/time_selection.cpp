#include "ui/timeline/time_selection.h"

#include <algorithm>

#include "profile/profile.h"
#include "ui/timeline/shown_run.h"

namespace headrace::ui {

TimeSelection::TimeSelection(std::vector<const ShownRun*> runs) : runs_(std::move(runs)) {
  for (const ShownRun* run : runs_) connect(run, &ShownRun::replaced, this, &TimeSelection::clear);
}

std::optional<TimeRange> TimeSelection::extent() const {
  if (range()) return *range();
  if (tuning()) return TimeRange{tuning()->tuning.seconds, tuning()->tuning.seconds};
  if (!span()) return std::nullopt;
  TimeRange extent{span()->span.begin, span()->span.end};
  for (const JourneyStop& stop : journey_)
    extent = {std::min(extent.from, stop.begin), std::max(extent.to, stop.end)};
  return extent;
}

void TimeSelection::adopt(Selected selected) {
  background_.abandon();
  selected_ = std::move(selected);
  analyzed_ = false;
  statistics_.clear();
  journey_.clear();
  emit changed();
}

void TimeSelection::clear() { adopt({}); }

void TimeSelection::select(double anchor, double tip) {
  anchor_ = std::max(0.0, anchor);
  tip_ = std::max(0.0, tip);
  const TimeRange range{std::min(anchor_, tip_), std::max(anchor_, tip_)};
  adopt(range);
  if (dragging_) return;
  std::vector<std::shared_ptr<const Profile>> profiles(runs_.size());
  std::ranges::transform(runs_, profiles.begin(), &ShownRun::shared_profile);
  background_.start(
      [this, profiles, range](const std::stop_token& /*stop*/, const BackgroundTask::Reply& reply) {
        std::vector<std::vector<SpanStatistics>> found(profiles.size());
        for (size_t run = 0; run < profiles.size(); ++run) {
          if (profiles[run]) found[run] = profiles[run]->statistics(range.from, range.to);
        }
        reply([this, found] {
          statistics_ = found;
          analyzed_ = true;
          emit changed();
        });
      });
}

void TimeSelection::extend(double seconds) { select(anchor_, tip_ + seconds); }

void TimeSelection::set_dragging(bool dragging) {
  if (std::exchange(dragging_, dragging) && !dragging && range()) extend(0);
}

void TimeSelection::pick(const PickedSpan& span) {
  adopt(span);
  background_.start([this, span, profile = span.run->shared_profile()](const std::stop_token& /*stop*/,
                                                                       const BackgroundTask::Reply& reply) {
    reply([this, found = profile->journey(span.node, span.span)] {
      journey_ = found;
      analyzed_ = true;
      emit changed();
    });
  });
}

void TimeSelection::pick(const PickedTuning& tuning) { adopt(tuning); }

}  // namespace headrace::ui
