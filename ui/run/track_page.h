#pragma once

#include <QWidget>

#include "ui/style/picture.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {

class Design;
class SelectionDetails;
class TimelineView;
class Track;

// Tracks on one time axis, with the details of their selection at the side.
class TrackPage : public QWidget {
  Q_OBJECT

 public:
  enum class ChartKind { Memory, Throughput, Queues };

  // A run's timeline and charts; or, given a baseline and a run, both timelines and their figures.
  TrackPage(Design& design, const std::vector<const ShownRun*>& runs);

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

  std::vector<Slot> wanted_slots() const;
  std::vector<std::pair<Track*, int>> share_out(int height) const;
  QWidget* side() const;  // or null
  int side_width(int page_width) const;
  void lay_out();

  TimeAxis* axis_;
  TimeSelection* selection_;
  SelectionDetails* details_;
  QWidget* figures_ = nullptr;
  bool details_open_ = false;
  std::vector<Slot> slots_;
  std::vector<TimelineView*> timelines_;
  std::set<ChartKind> hidden_charts_;
};

}  // namespace headrace::ui
