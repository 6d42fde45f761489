#include "ui/canvas/minimap.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/canvas/canvas.h"
#include "ui/scene/scene_painter.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr QSize kLargest(170, 110);
constexpr int kInset = 6;

}  // namespace

Minimap::Minimap(Canvas* canvas) : QWidget(canvas), canvas_(*canvas) {
  setAccessibleName("Map of the pipeline");
  setCursor(Qt::PointingHandCursor);
  hide();
}

void Minimap::follow_view() {
  if (held_) return;
  bounds_ = canvas_.scene().bounds(false);
  const QSize size = bounds_.size()
                         .scaled(kLargest.boundedTo(canvas_.size() / 3), Qt::KeepAspectRatio)
                         .toSize()
                         .expandedTo({48, 28});
  setGeometry({canvas_.rect().bottomRight() - QPoint(size.width() + 8, size.height() + 8), size});
  setVisible(!bounds_.isNull() && !canvas_.visible().contains(bounds_));
}

QTransform Minimap::transform() const {
  const double scale =
      std::min((width() - 2 * kInset) / bounds_.width(), (height() - 2 * kInset) / bounds_.height());
  return QTransform::fromTranslate(width() / 2.0, height() / 2.0)
      .scale(scale, scale)
      .translate(-bounds_.center().x(), -bounds_.center().y());
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QTransform to_map = transform();
  painter.fillRect(rect(), theme().panel);
  for (const Card& card : canvas_.scene().cards()) {
    const QRectF spot = to_map.mapRect(card.rect);
    painter.fillRect(QRectF(spot.topLeft(), spot.size().expandedTo({2, 1})),
                     card.problem.isEmpty() ? card.colour : problem_colour(card));
  }
  const QRectF view = to_map.mapRect(canvas_.visible()) & QRectF(rect()).adjusted(0, 0, -1, -1);
  painter.setPen(theme().line);
  painter.drawRect(rect().adjusted(0, 0, -1, -1));
  painter.setPen(theme().accent);
  painter.setBrush(translucent(theme().accent, 0.14));
  painter.drawRect(view);
}

void Minimap::mousePressEvent(QMouseEvent* event) {
  held_ = true;
  mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  const QPointF point(std::clamp<double>(event->position().x(), 0, width()),
                      std::clamp<double>(event->position().y(), 0, height()));
  canvas_.centre_on(transform().inverted().map(point));
}

void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/) {
  held_ = false;
  follow_view();
}

}  // namespace headrace::ui
