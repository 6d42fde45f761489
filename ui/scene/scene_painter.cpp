#include "ui/scene/scene_painter.h"

#include <QPainter>

#include "ui/scene/drawing.h"
#include "ui/style/icons.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

using namespace drawing;

constexpr double kSmallestCalloutZoom = 0.5;
constexpr double kLabelLine = 13;

// The arrow's head stops at the socket, which is entered from the left or, for a branch, from below.
void paint_wire(QPainter& painter, const QPainterPath& path, const QColor& colour, bool branch, double zoom,
                double width = 2) {
  if (path.isEmpty()) return;
  painter.strokePath(
      path, QPen(colour, std::max(width, std::min(1.2 / zoom, 5.0)), branch ? Qt::DashLine : Qt::SolidLine));
  if (zoom < kSmallestNamedZoom) return;
  const double length = std::max(9.0, 7 / zoom);
  const QPointF along = branch ? QPointF(0, -1) : QPointF(1, 0);
  const QPointF tip = path.currentPosition() - along * (zoom >= kSmallestDetailedZoom ? 5 : 0);
  const QPointF across = along.transposed() * length * 0.55;
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawPolygon(QPolygonF{tip, tip - along * length + across, tip - along * length - across});
}

// Names are dropped, and then float32 becomes f32, before a shape is cut short.
QStringList label_lines(const Link& link, qsizetype most, double room, bool backwards) {
  if (backwards) return {link.fields.mid(0, 20).join(",  ")};
  QStringList lines = link.fields;
  if (lines.size() > most) {
    lines.resize(most - 1);
    lines << QString(most == 1 ? "%1 fields" : "%1 more").arg(link.fields.size() - most + 1);
  }
  const QFontMetricsF metrics(text_font(10));
  for (QString& line : lines) {
    if (metrics.horizontalAdvance(line) > room) line = line.section(": ", -1);
    if (metrics.horizontalAdvance(line) > room)
      line.replace("float", "f").replace("uint", "u").replace("int", "i");
  }
  return lines;
}

// Uses fewer lines, or none, if the label would cover something in `taken`.
std::optional<WireLabel> place_label(const Link& link, const std::vector<QRectF>& taken) {
  const double span = link.path.currentPosition().x() - link.path.elementAt(0).x;
  const double room = std::floor(std::min(std::abs(span) - 10, 560.0));
  if (link.fields.empty() || room < 30) return std::nullopt;
  const QFontMetricsF metrics(text_font(10));
  for (const int most : {3, 1}) {
    const QStringList lines = label_lines(link, most, room, span < -kCardSize.width());
    double width = 0;
    for (const QString& line : lines)
      width = std::max(width, std::min(room, std::ceil(metrics.horizontalAdvance(line)) + 4));
    // A label goes above a level wire, but is centred on a steep one, which would run through it anyway.
    const double height = kLabelLine * lines.size();
    const QRectF area(link.middle - QPointF(width / 2, link.steep ? height / 2 : height + 5),
                      QSizeF(width, height));
    if (std::ranges::none_of(taken, [&area](const QRectF& other) { return other.intersects(area); }))
      return WireLabel{&link, area, lines};
  }
  return std::nullopt;
}

void paint_label(QPainter& painter, const WireLabel& label) {
  draw_sprite(painter, QString::number(label.link->steep) + label.lines.join('\n'), label.area,
              [&](QPainter& sprite) {
                if (label.link->steep) sprite.fillRect(label.area, theme().canvas);
                QRectF line(label.area.topLeft(), QSizeF(label.area.width(), kLabelLine));
                for (const QString& words : label.lines) {
                  text(sprite, line, words, text_font(10), theme().muted, Qt::AlignHCenter);
                  line.translate(0, kLabelLine);
                }
              });
}

void paint_callout(QPainter& painter, const QRectF& rect, const QStringList& lines, const QColor& colour,
                   double tint) {
  draw_sprite(painter, colour.name() + QString::number(tint) + lines.join('\n'), rect.adjusted(-1, -1, 1, 1),
              [&](QPainter& sprite) {
                box(sprite, rect, mix(theme().canvas, colour, tint),
                    QPen(mix(theme().canvas, colour, tint * 3), 1), 6);
                QRectF line(rect.left() + kCalloutIndent,
                            rect.center().y() - lines.size() * kCalloutLineHeight / 2, rect.width(),
                            kCalloutLineHeight);
                for (const QString& words : lines) {
                  text(sprite, line, words, text_font(kCalloutFontPixels), theme().text);
                  line.translate(0, kCalloutLineHeight);
                }
              });
}

void paint_callout_of(QPainter& painter, const Card& card, const Callout& callout, const QColor& colour,
                      double tint) {
  if (callout.lines.empty()) return;
  const double x = card.rect.left() + 24;
  painter.setPen(QPen(mix(theme().canvas, colour, tint * 3), 2));
  painter.drawLine(QLineF(x, card.rect.center().y(), x, card.area_of(callout).center().y()));
  paint_callout(painter, card.area_of(callout), callout.lines, colour, tint);
}

void paint_zone(QPainter& painter, const Zone& zone, const QColor& colour, double zoom) {
  for (const QRectF& area : zone.areas)
    box(painter, area, translucent(colour, 0.09), QPen(translucent(colour, 0.5), 1), 12);
  if (zoom < kSmallestNamedZoom) return;
  const QColor ink = mix(colour, theme().text, 0.4);
  if (zone.is_frame) paint_icon(painter, zone.fold_button(), "unfolded", ink);
  text(painter, zone.title_rect().adjusted(zone.is_frame ? 16 : 0, 0, 0, 0), zone.title,
       text_font(qRound(std::clamp(9.5 / zoom, 11.0, 24.0)), true), ink);
}

void paint_overlay(QPainter& painter, const Overlay& overlay, double zoom) {
  const Theme& colours = theme();
  paint_wire(painter, overlay.loose_wire, overlay.refusal.isEmpty() ? colours.accent : colours.error,
             overlay.into_branch, zoom);
  painter.strokePath(overlay.cut_stroke, QPen(colours.error, 1.5 / zoom, Qt::DashLine));
  if (overlay.highlighted_socket)
    box(painter, {*overlay.highlighted_socket - QPointF(7, 7), QSizeF(14, 14)}, colours.accent, Qt::NoPen, 7);
  if (!overlay.refusal.isEmpty()) {
    const double width = QFontMetricsF(text_font(kCalloutFontPixels)).horizontalAdvance(overlay.refusal);
    paint_callout(painter, {overlay.refusal_at + QPointF(12, 14), QSizeF(width + 2 * kCalloutIndent, 26)},
                  {overlay.refusal}, colours.error, 0.18);
  }
  if (!overlay.selection_box.isNull())
    box(painter, overlay.selection_box, translucent(colours.accent, 0.11), QPen(colours.accent, 0), 0);
  if (overlay.ghost) {
    painter.setOpacity(0.75);
    paint_card(painter, *overlay.ghost, true, zoom);
    painter.setOpacity(1);
  }
}

}  // namespace

std::vector<WireLabel> place_labels(const Scene& scene, const QRectF& visible) {
  std::vector<QRectF> taken;
  const auto take = [&](const QRectF& rect) {
    if (rect.intersects(visible)) taken.push_back(rect);
  };
  for (const Card& card : scene.cards()) {
    for (const QRectF& rect :
         {card.rect, card.area_of(card.note_callout), card.area_of(card.problem_callout)})
      take(rect);
  }
  for (const Sticky& sticky : scene.stickies()) take(sticky.rect);
  std::vector<WireLabel> labels;
  for (const Link& link : scene.links()) {
    if (!visible.adjusted(-280, -40, 280, 40).contains(link.middle)) continue;
    if (std::optional<WireLabel> label = place_label(link, taken))
      take(labels.emplace_back(std::move(*label)).area);
  }
  return labels;
}

void paint_scene(QPainter& painter, const Scene& scene, const Selection& selection, const Overlay& overlay,
                 const QRectF& visible) {
  painter.setRenderHint(QPainter::Antialiasing);
  // A picture that is saved has all its detail, however small it is made.
  const double zoom = painter.device()->devType() == QInternal::Widget ? painter.worldTransform().m11() : 1;
  const Theme& colours = theme();
  const auto in_view = [near = visible.adjusted(-50, -50, 50, 50)](const QRectF& rect) {
    return rect.intersects(near);
  };

  for (auto zone = scene.zones().rbegin(); zone != scene.zones().rend(); ++zone) {
    if (std::ranges::any_of(zone->areas, in_view))
      paint_zone(painter, *zone, zone->is_frame ? colours.muted : scene.card(zone->owner)->colour, zoom);
  }
  std::vector<const Link*> links;
  for (const Link& link : scene.links()) {
    if (in_view(link.path.controlPointRect().adjusted(-1, -1, 1, 1)) && link.wire != overlay.hidden_wire)
      links.push_back(&link);
  }
  for (const Link* link : links) {
    QColor colour = mix(colours.wire, scene.cards()[link->from].colour, 0.35);
    if (scene.cards()[link->to].left_out) colour = mix(colour, colours.canvas, 0.5);
    if (std::ranges::count(overlay.cut_wires, link->wire) > 0) colour = colours.error;
    const bool lit = link->wire == overlay.highlighted_wire;
    paint_wire(painter, link->path, lit ? colours.accent : colour, link->socket.is_branch(), zoom,
               lit ? 4 : 2);
  }
  for (const WireLabel& label :
       zoom >= kSmallestDetailedZoom ? place_labels(scene, visible) : std::vector<WireLabel>()) {
    if (label.link->wire != overlay.hidden_wire) paint_label(painter, label);
  }
  for (const Sticky& sticky : scene.stickies()) {
    if (!in_view(sticky.rect)) continue;
    if (selection.contains(sticky.key) || overlay.selection_box.intersects(sticky.rect))
      box(painter, sticky.rect.adjusted(-4, -4, 4, 4), Qt::NoBrush, QPen(colours.accent, 2), 10);
    paint_callout(painter, sticky.rect, sticky.lines, colours.muted, 0.12);
  }
  for (const Card& card : scene.cards()) {
    if (zoom < kSmallestCalloutZoom ||
        !in_view(card.area_of(card.note_callout) | card.area_of(card.problem_callout)))
      continue;
    paint_callout_of(painter, card, card.note_callout, colours.muted, 0.12);
    paint_callout_of(painter, card, card.problem_callout, problem_colour(card), 0.18);
  }
  for (const Card& card : scene.cards()) {
    const bool selected = selection.contains(card.id) || overlay.selection_box.intersects(card.rect);
    if (in_view(card.rect)) paint_card(painter, card, selected, zoom);
  }
  paint_overlay(painter, overlay, zoom);
}

}  // namespace headrace::ui
