#pragma once

#include <QPainter>
#include <functional>

// Shapes that cards, wires and notes are made of.
namespace headrace::ui::drawing {

// Below the first zoom a card shows only a few words, at a constant size on the screen.
inline constexpr double kSmallestDetailedZoom = 0.68;
inline constexpr double kSmallestNamedZoom = 0.2;

inline void box(QPainter& painter, const QRectF& rect, const QBrush& fill, const QPen& edge, double corner) {
  painter.setBrush(fill);
  painter.setPen(edge);
  painter.drawRoundedRect(rect, corner, corner);
}

// Draws one line, elided to fit. Returns the width that it took.
inline double text(QPainter& painter, const QRectF& rect, const QString& words, const QFont& font,
                   const QColor& colour, Qt::Alignment side = Qt::AlignLeft) {
  if (words.isEmpty()) return 0;
  const QFontMetricsF metrics(font);
  const QString shown = metrics.elidedText(words.left(300), Qt::ElideRight, rect.width());
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(rect, side | Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, shown);
  return metrics.horizontalAdvance(shown);
}

// Calls `draw`, which paints within `area` and whose result depends only on `key`, the theme and the area's
// size. On a widget it is drawn once for each zoom and copied from then on, which is what keeps a large graph
// smooth. Anywhere else, such as in an SVG file, it is drawn as it is.
void draw_sprite(QPainter& painter, const QString& key, const QRectF& area,
                 const std::function<void(QPainter&)>& draw);

}  // namespace headrace::ui::drawing
