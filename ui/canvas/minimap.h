#pragma once

#include <QWidget>

namespace headrace::ui {

class Canvas;

// The whole graph in the canvas's corner, with a frame round the part that is in view. Pressing or dragging
// on it moves the view there.
class Minimap : public QWidget {
  Q_OBJECT

 public:
  explicit Minimap(Canvas* canvas);

  // Moves to the canvas's corner. It is visible only while some of the graph is out of view.
  void follow_view();
  QPointF from_scene(QPointF point) const { return transform().map(point); }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  QTransform transform() const;

  Canvas& canvas_;
  QRectF bounds_;
  bool held_ = false;
};

}  // namespace headrace::ui
