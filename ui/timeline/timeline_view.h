#pragma once

#include "ui/timeline/lanes.h"
#include "ui/timeline/span_painter.h"
#include "ui/timeline/track.h"

class QScrollBar;

namespace headrace::ui {

struct PickedSpan;

// The epochs, and under them a lane for each node with a row for each overlapping call, or a lane for each
// thread. It asks the profile for no more spans than it has pixels.
class TimelineView : public Track {
  Q_OBJECT

 public:
  // The heights at which it need not scroll, and beyond which it has no use for more.
  struct Heights {
    int least = 0;
    int most = 0;
  };
  // Where an element was, on its way through the nodes.
  struct Waypoint {
    JourneyStop stop;
    std::optional<Place> place;  // none where it passed without a span
  };

  // `title` tells it from another run's.
  TimelineView(const TrackContext& context, QString title);

  void set_grouping(Grouping grouping);
  Heights heights() const;
  // Picks the autotuner's next change, or the one before.
  void step_to_tuning(bool forwards);

  const Timeline& shown();
  const std::vector<Waypoint>& waypoints() const { return waypoints_; }
  QRectF rect_of(const Span& span, size_t lane, size_t row) const;
  QRectF marker_of(const Tuning& tuning) const;
  QString tooltip_at(QPointF point) override;

 protected:
  void fetch() override;
  void paint(QPainter& painter) override;
  void click(QPointF point) override;
  bool press(const QKeyEvent& key) override;
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  static constexpr double kLanesTop = 17;

  struct Hit {
    Place place;
    Span span;
  };

  LaneReader reader() const;
  bool by_thread() const { return !timeline_.lanes.empty() && timeline_.lanes.front().node < 0; }
  const PickedSpan* picked() const;  // null unless it is of this run
  void lay_out_lanes();
  QRectF lane_rect(size_t lane) const;
  int lane_at(double y) const;  // or -1
  QRectF stretch(double begin, double end, double top, double height) const;
  std::optional<Hit> span_at(QPointF point) const;
  std::vector<const Tuning*> tunings_at(QPointF point) const;
  QString describe_lane(int lane) const;

  void find_waypoints();
  void pick(Place place, const Span& span);
  void scroll_to(Place place);
  void step_along(bool forwards);
  void step_across(bool downwards, bool whole_lanes);
  void select_node(int node);

  // These are in timeline_painting.cpp.
  void paint_epochs(QPainter& painter);
  void paint_name(QPainter& painter, size_t lane) const;
  void paint_lane(QPainter& painter, size_t lane);
  void paint_journey(QPainter& painter);
  void paint_tunings(QPainter& painter, bool in_lanes) const;
  std::optional<QRectF> rect_of(const Waypoint& waypoint) const;

  QString title_;
  Grouping grouping_ = Grouping::ByNode;
  QScrollBar* scroll_;
  SpanPainter span_painter_;
  Timeline timeline_;
  std::vector<QString> names_;
  std::vector<double> lane_tops_;  // and the last lane's bottom
  std::optional<Place> picked_place_;
  std::vector<Waypoint> waypoints_;
};

}  // namespace headrace::ui
