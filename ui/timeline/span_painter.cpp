#include "ui/timeline/span_painter.h"

#include <QPainter>
#include <QPainterPath>
#include <algorithm>
#include <cmath>

#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/lanes.h"

namespace headrace::ui {
namespace {

constexpr double kMinLabelWidth = 22;
constexpr double kMinTimedWidth = 72;
constexpr double kMinLabelHeight = 10;
constexpr double kMinBarHeight = 5;
constexpr int kRememberedTexts = 4000;

QColor legible_on(const QColor& background) {
  const bool bright = qGray(background.rgb()) > 125;
  return bright == theme().dark ? theme().on_colour : theme().text;
}

}  // namespace

void SpanPainter::paint(QPainter& painter, const QRectF& rect, const Span& span, const QColor& colour,
                        double pixel_seconds) {
  // A span's height shows how busy its pixels are, so that merged or tiny spans do not look like heavy work.
  // In a row too thin for that, it fades instead.
  const double busy = std::min(1.0, span.busy / std::max(span.end - span.begin, pixel_seconds));
  const bool thin = rect.height() < kMinBarHeight;
  const double height = thin ? rect.height() : std::max(1, qRound(rect.height() * busy));
  const double strength = thin ? 0.1 + 0.9 * busy : std::min(1.0, 0.35 + rect.height() * busy);
  const double tint = span.kind == SpanKind::Open ? 0.45 * strength : strength;
  const QColor fill = tint < 1 ? mix(theme().panel, colour, tint) : colour;
  painter.fillRect(QRect(rect.left(), rect.bottom() - height, rect.width(), height), fill);
  if (span.merged == 1) label(painter, rect, span, busy > 0.7 ? fill : theme().panel);
}

// Waiting is hollow and underlined, so it does not differ from a step by colour alone.
void SpanPainter::paint_consumer(QPainter& painter, const QRectF& rect, const Span& span,
                                 const QColor& colour) {
  const Theme& colours = theme();
  const double length = span.end - span.begin;
  const double working = length > 0 ? working_seconds(span) / length : span.kind != SpanKind::Wait;
  const double solid = std::round(rect.height() * std::min(1.0, working));
  const QColor hollow = mix(colours.panel, colours.error, 0.16);
  if (solid < rect.height()) {
    painter.fillRect(rect, hollow);
    painter.fillRect(rect.adjusted(0, rect.height() - 2, 0, 0), colours.error);
  }
  if (solid > 0) painter.fillRect(QRectF(rect.left(), rect.top(), rect.width(), solid), colour);
  label(painter, rect, span, solid > 0 ? colour : hollow);
}

void SpanPainter::label(QPainter& painter, const QRectF& rect, const Span& span, const QColor& background) {
  if (rect.width() < kMinLabelWidth || rect.height() < kMinLabelHeight || span.merged > 1) return;
  painter.setPen(legible_on(background));
  const QString name = label_of(span);
  if (rect.width() >= kMinTimedWidth &&
      write(painter, rect, name + " · " + seconds_text(span.end - span.begin)))
    return;
  if (!write(painter, rect, name) && span.number > 0) write(painter, rect, QString::number(span.number));
}

bool SpanPainter::write(QPainter& painter, const QRectF& rect, const QString& text) {
  if (texts_.size() > kRememberedTexts) texts_.clear();
  QStaticText& laid_out = texts_[text];
  if (laid_out.text().isEmpty()) {
    laid_out.setTextFormat(Qt::PlainText);
    laid_out.setText(text);
    laid_out.prepare(painter.transform(), painter.font());
  }
  const QSizeF size = laid_out.size();
  if (size.width() + 6 > rect.width()) return false;
  painter.drawStaticText(QPointF(rect.left() + 3, std::round(rect.center().y() - size.height() / 2)),
                         laid_out);
  return true;
}

void paint_arrow(QPainter& painter, QPointF from, QPointF to) {
  constexpr double kHead = 6;
  const QPointF way = to - from;
  if (way.manhattanLength() < kHead) return;
  const bool steep = way.x() < 3 * kHead;
  const QPointF along = steep ? way / std::hypot(way.x(), way.y()) : QPointF(1, 0);
  const QPointF across(-along.y(), along.x());
  const QPointF neck = to - along * kHead;
  const QPointF bend(steep ? 0 : way.x() / 2.5, 0);
  QPainterPath curve(from);
  curve.cubicTo(from + bend, neck - bend, neck);
  painter.strokePath(curve, QPen(theme().panel, 3.5));
  painter.strokePath(curve, QPen(theme().text, 1.4));
  QPainterPath head;
  head.addPolygon({to, neck + across * kHead / 1.8, neck - across * kHead / 1.8, to});
  painter.fillPath(head, theme().text);
}

}  // namespace headrace::ui
