#pragma once

#include <variant>

#include "profile/report.h"
#include "ui/jobs/background_task.h"
#include "ui/timeline/time_axis.h"

namespace headrace::ui {

struct PickedSpan {
  const ShownRun* run = nullptr;
  int node = 0;
  Span span;
};

struct PickedTuning {
  const ShownRun* run = nullptr;
  Tuning tuning;
};

// The selected range, span or autotuner change. Its details are computed off the GUI thread.
class TimeSelection : public QObject {
  Q_OBJECT

 public:
  explicit TimeSelection(std::vector<const ShownRun*> runs);

  const std::vector<const ShownRun*>& runs() const { return runs_; }
  bool empty() const { return std::holds_alternative<std::monostate>(selected_); }
  const TimeRange* range() const { return std::get_if<TimeRange>(&selected_); }
  const PickedSpan* span() const { return std::get_if<PickedSpan>(&selected_); }
  const PickedTuning* tuning() const { return std::get_if<PickedTuning>(&selected_); }
  // The time that the selection covers. For a span, that includes its element's whole journey.
  std::optional<TimeRange> extent() const;

  void clear();
  // A range runs from its anchor, which stays, to its tip, which extend() moves.
  void select(double anchor, double tip);
  void extend(double seconds);
  void pick(const PickedSpan& span);
  void pick(const PickedTuning& tuning);
  // True while the user drags out a range.
  bool dragging() const { return dragging_; }
  void set_dragging(bool dragging);

  // Until this is true, statistics() and journey() may be empty.
  bool analyzed() const { return analyzed_; }
  const std::vector<std::vector<SpanStatistics>>& statistics() const { return statistics_; }  // by run
  const std::vector<JourneyStop>& journey() const { return journey_; }

 signals:
  void changed();

 private:
  using Selected = std::variant<std::monostate, TimeRange, PickedSpan, PickedTuning>;

  void adopt(Selected selected);

  std::vector<const ShownRun*> runs_;
  Selected selected_;
  double anchor_ = 0;
  double tip_ = 0;
  bool dragging_ = false;
  bool analyzed_ = false;
  std::vector<std::vector<SpanStatistics>> statistics_;
  std::vector<JourneyStop> journey_;
  BackgroundTask background_;
};

}  // namespace headrace::ui
