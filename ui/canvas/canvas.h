#pragma once

#include <QWidget>

#include "ui/canvas/gestures.h"

namespace headrace::ui {

class Runner;

// The view of the graph: it pans and zooms, and turns the mouse into gestures.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  Canvas(Design& design, const Checker& checker, const Runner& runner);

  const Scene& scene() const { return scene_; }
  QPointF to_scene(QPointF point) const { return (point - origin_) / zoom_; }
  QPoint from_scene(QPointF point) const { return (point * zoom_ + origin_).toPoint(); }

  // It goes on fitting as the window is resized, until the user moves the view or a node.
  void fit();
  void zoom_by(double factor, QPointF about);
  void reveal_selection();

  // A node on its way from the palette; the points are global.
  void hover_node(const NodeDescriptor& descriptor, QPoint point);
  void drop_node(const NodeDescriptor& descriptor, QPoint point);
  void append(const NodeDescriptor& descriptor);
  // Opens the search for a node to add under the pointer.
  void search_nodes();

 signals:
  void menu_requested(QPoint global_point);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void rebuild();
  void hover(QPointF point);
  void offer_nodes(const std::optional<Wire>& wire, QPointF point);
  QPointF level_with_neighbours(QPointF corner) const;
  QString tooltip_at(QPointF point) const;
  void paint_grid(QPainter& painter) const;
  void paint_welcome(QPainter& painter) const;
  double reach() const;

  Design& design_;
  const Checker& checker_;
  const Runner& runner_;
  Scene scene_;
  Overlay overlay_;

  QPointF origin_;
  double zoom_ = 1;
  bool fitting_ = true;

  std::unique_ptr<Gesture> gesture_;
  std::optional<QPointF> pan_grip_;
  QPointF pressed_at_;
  bool dragged_ = false;
  bool space_held_ = false;
};

}  // namespace headrace::ui
