#pragma once

#include <QWidget>

#include "ui/style/picture.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {

class Design;
class RunHistory;
class SelectionDetails;
class TimelineView;
class Track;
struct TrackContext;

// Tracks on one time axis, with the details of their selection at the side.
class TrackPage : public QWidget {
  Q_OBJECT

 public:
  enum class ChartKind { Memory, Throughput, Queues };

  // A run's timeline over its charts.
  static TrackPage* of_timeline(const TrackContext& context);
  // Some of those charts, filling the page. The page takes ownership of `side`, if that is given.
  static TrackPage* of_charts(const TrackContext& context, const std::vector<ChartKind>& kinds,
                              QWidget* side = nullptr);
  // Both runs' timelines, and their figures.
  static TrackPage* of_comparison(Design& design, const ShownRun& baseline, const ShownRun& run,
                                  const RunHistory& history);

  TimeAxis& axis() { return *axis_; }
  TimeSelection& selection() { return *selection_; }
  TimelineView& timeline() { return *timelines_.back(); }  // the last run's

  void set_grouping(Grouping grouping);
  void show_chart(ChartKind kind, bool shown);
  // The tracks as they would be at that size, but with every lane.
  Picture picture(QSize size);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  // A track's share of the height.
  struct Slot {
    Track* track = nullptr;
    const ShownRun* run = nullptr;
    double least = 0;
    double most = 0;
    std::optional<ChartKind> chart;
  };

  TrackPage(TimeAxis& axis, TimeSelection& selection) : axis_(&axis), selection_(&selection) {}

  void add(const Slot& slot);
  void add_rulers(const TrackContext& context, bool with_overview);
  void add_timeline(const TrackContext& context, const QString& title);
  void add_chart(const TrackContext& context, ChartKind kind, const ShownRun* other = nullptr);
  void add_details(Design& design);
  void focus_on(Track* track);
  std::vector<Slot> wanted_slots() const;
  std::vector<std::pair<Track*, int>> distribute_height(int height) const;
  QWidget* side() const;  // or null
  int side_width(int page_width) const;
  void lay_out();

  TimeAxis* axis_;
  TimeSelection* selection_;
  SelectionDetails* details_ = nullptr;
  QWidget* figures_ = nullptr;
  bool details_open_ = false;
  std::vector<Slot> slots_;
  std::vector<TimelineView*> timelines_;
  std::set<ChartKind> hidden_charts_;
};

}  // namespace headrace::ui
