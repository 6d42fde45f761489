#pragma once

#include <map>

#include "ui/timeline/lane_layout.h"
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
  // The smallest height at which it need not scroll, and the largest that it can use.
  struct Heights {
    int least = 0;
    int most = 0;
  };
  // Where an element was, on its way through the nodes.
  struct Waypoint {
    JourneyStop stop;
    std::optional<Place> place;  // none where it passed without a span
  };

  enum class LaneButton { Fold, Pin, Hide };

  // `title` distinguishes it from another run's timeline.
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

  QRectF lane_rect(size_t lane) const;
  bool in_sight(size_t lane) const;
  // The button beside the lane's name, or an empty rectangle if the lane has none.
  QRectF button_rect(size_t lane, LaneButton button) const;

 signals:
  void heights_changed();

 protected:
  void fetch() override;
  void paint(QPainter& painter) override;
  void click(QPointF point) override;
  bool press(const QKeyEvent& key) override;
  void wheelEvent(QWheelEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  static constexpr double kLanesTop = 17;

  struct Hit {
    Place place;
    Span span;
  };

  LaneReader reader() const;
  bool by_thread() const { return !timeline_.lanes.empty() && timeline_.lanes.front().node < 0; }
  const PickedSpan* picked() const;  // null unless it is of this run
  QRectF stretch(double begin, double end, double top, double height) const;
  std::optional<Hit> span_at(QPointF point) const;
  std::vector<const Tuning*> tunings_at(QPointF point) const;
  bool shows_marker(const Tuning& tuning) const;
  QString describe_lane(int lane) const;
  QString words_at(QPointF point) const;

  void find_waypoints();
  void pick(Place place, const Span& span);
  void scroll_to(Place place);
  void step_along(bool forwards);
  void step_across(bool downwards, bool whole_lanes);
  void select_node(int node);

  // These are in timeline_lanes.cpp.
  bool always_in_sight(const Lane& lane) const;
  LaneState state_of(const Lane& lane, const QString& name) const;
  LaneState state_of(size_t lane) const { return state_of(timeline_.lanes[lane], names_[lane]); }
  std::vector<LaneLayout::Request> requests_of(const std::vector<Lane>& lanes,
                                               const std::vector<QString>& names) const;
  void lay_out_lanes();
  int lane_at(double y) const;  // or -1
  int hidden_lanes() const;
  std::optional<LaneButton> button_at(QPointF point) const;
  bool click_lane_controls(QPointF point);
  void press_button(size_t lane, LaneButton button);
  void show_all_lanes();
  void change_lanes(const std::function<void()>& change);

  // These are in timeline_painting.cpp.
  void paint_epochs(QPainter& painter);
  void paint_name(QPainter& painter, size_t lane) const;
  void paint_lane(QPainter& painter, size_t lane);
  void paint_load(QPainter& painter, size_t lane) const;
  void paint_journey(QPainter& painter);
  void paint_tunings(QPainter& painter, bool in_lanes) const;
  std::optional<QRectF> rect_of(const Waypoint& waypoint) const;

  QString title_;
  Grouping grouping_ = Grouping::ByNode;
  QScrollBar* scroll_;
  SpanPainter span_painter_;
  Timeline timeline_;
  std::vector<QString> names_;
  std::map<QString, LaneState> lane_states_;  // by name, so that they last from run to run
  LaneLayout layout_;
  std::optional<Place> picked_place_;
  std::vector<Waypoint> waypoints_;
};

}  // namespace headrace::ui
