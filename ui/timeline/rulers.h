#pragma once

#include "ui/timeline/track.h"

namespace headrace::ui {

// The times of the ticks, of the hover line and of the selected range.
class Ruler : public Track {
  Q_OBJECT

 public:
  static constexpr int kHeight = 16;

  explicit Ruler(const TrackContext& context);

 protected:
  void paint(QPainter& painter) override;
  void paint_on_top(QPainter& painter) override;

 private:
  struct Tag {
    QRectF rect;
    QString text;
    QColor colour;
  };

  std::vector<Tag> tags() const;
};

// The whole run in miniature, each node's work stacked, with a frame round the part that is in view.
// Dragging moves the frame, or draws a new one.
class Overview : public Track {
  Q_OBJECT

 public:
  static constexpr int kHeight = 22;

  explicit Overview(const TrackContext& context);

  QRectF frame() const;

 protected:
  void fetch() override;
  void paint(QPainter& painter) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  double overall_x(double seconds) const;
  double overall_seconds(double x) const;

  std::vector<std::vector<double>> work_;  // seconds, for each node and cell
  double cell_seconds_ = 0;
  double summed_until_ = 0;
  double drag_start_x_ = 0;
  bool moving_frame_ = false;
  bool dragged_ = false;
};

}  // namespace headrace::ui
