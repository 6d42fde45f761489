#pragma once

#include <QWidget>

#include "profile/span.h"

class QScrollBar;

namespace headrace::ui {

class Design;
class Runner;
class TimeAxis;

// A lane for each node and a row for each overlapping call, under a ruler and the epochs. It asks the
// profile for no more spans than it has pixels.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  TimelineView(Design& design, const Runner& runner, TimeAxis& axis);

  const Timeline& shown() const { return timeline_; }
  QRectF rect_of(const Span& span, size_t lane, size_t row) const;
  QString tooltip_at(QPointF point) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  double pixel_seconds() const;
  void refresh();
  void lay_out_lanes();
  QRectF lane_rect(size_t lane) const;
  int lane_at(double y) const;  // or -1
  QRectF stretch(const Span& span, double top, double height) const;
  void paint_ruler(QPainter& painter) const;
  void paint_lane(QPainter& painter, size_t lane) const;

  Design& design_;
  const Runner& runner_;
  const TimeAxis& axis_;
  QScrollBar* scroll_;
  Timeline timeline_;
  std::vector<double> lane_tops_;  // and the last lane's bottom
};

}  // namespace headrace::ui
