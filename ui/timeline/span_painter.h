#pragma once

#include <QColor>
#include <QHash>
#include <QStaticText>

#include "profile/span.h"

class QPainter;

namespace headrace::ui {

// Draws spans and their labels in the painter's font, which must always be the same. It remembers the
// labels, since laying text out costs far more than drawing it.
class SpanPainter {
 public:
  void paint(QPainter& painter, const QRectF& rect, const Span& span, const QColor& colour,
             double pixel_seconds);
  // In the consumer's lane, where merged spans are part steps and part waiting.
  void paint_consumer(QPainter& painter, const QRectF& rect, const Span& span, const QColor& colour);
  // As much as fits, on that background.
  void label(QPainter& painter, const QRectF& rect, const Span& span, const QColor& background);

 private:
  bool write(QPainter& painter, const QRectF& rect, const QString& text);

  QHash<QString, QStaticText> texts_;
};

// The curve of an element's way from one node to the next.
void paint_arrow(QPainter& painter, QPointF from, QPointF to);

}  // namespace headrace::ui
