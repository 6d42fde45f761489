#include "ui/canvas/scene_painter.h"

#include <QPainter>

#include "ui/canvas/callouts.h"
#include "ui/canvas/card_text.h"
#include "ui/canvas/sprites.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kSmallestReadableZoom = 0.35;
constexpr double kSmallestNamedZoom = 0.16;
constexpr double kCorner = 8;
constexpr QMarginsF kOverhang(10, 10, 10, 20);  // of a card's sockets, tags and selection ring

void box(QPainter& painter, const QRectF& rect, const QBrush& fill, const QPen& edge, double corner) {
  painter.setBrush(fill);
  painter.setPen(edge);
  painter.drawRoundedRect(rect, corner, corner);
}

// Returns the width that it took.
double text(QPainter& painter, const QRectF& rect, const QString& words, const QFont& font,
            const QColor& colour, Qt::Alignment side = Qt::AlignLeft) {
  if (words.isEmpty()) return 0;
  const QFontMetricsF metrics(font);
  const QString shown = metrics.elidedText(words.left(300), Qt::ElideRight, rect.width());
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(rect, side | Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, shown);
  return metrics.horizontalAdvance(shown);
}

QColor faint(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
}

QColor problem_colour(const Card& card) { return card.only_warning ? theme().warning : theme().error; }

class CardPainter {
 public:
  CardPainter(const Card& card, bool selected, double zoom)
      : card_(card), rect_(card.rect), selected_(selected), zoom_(zoom) {
    if (detailed()) words_ = text_of(card);
  }

  void paint(QPainter& painter) const {
    draw_sprite(painter, key(), rect_ + kOverhang, [this](QPainter& sprite) { draw(sprite); });
  }

 private:
  bool detailed() const { return zoom_ >= kSmallestReadableZoom; }
  bool keeps_up() const { return card_.figures && card_.figures->info.is_consumer; }
  // In hundredths, which is as fine as the bar is.
  int share(double NodeReport::*which) const {
    return card_.figures && detailed() ? qBound(0, qRound(100 * (*card_.figures).*which), 100) : -1;
  }

  // All that draw() reads.
  QString key() const {
    QString key = QStringList{qstring(card_.id), card_.title,  card_.colour.name(), words_.summary,
                              words_.amount,     words_.state, words_.buffer,       words_.memory}
                      .join('\n');
    for (const bool flag : {selected_, keeps_up(), card_.bypassed, card_.is_output, card_.offers_output,
                            card_.left_out, card_.bottleneck, card_.problem.isEmpty(), card_.only_warning,
                            words_.summary_warns, card_.note.isEmpty(), card_.note_callout.lines.empty()}) {
      key += flag ? '1' : '0';
    }
    for (const Socket& socket : card_.sockets) key += qstring(socket.port) + (socket.wire ? '+' : '-');
    return key +
           QString::asprintf("%d %d", share(&NodeReport::busy_share), share(&NodeReport::starved_share));
  }

  void draw(QPainter& painter) const {
    const QColor limit_colour = keeps_up() ? colours_.good : colours_.warning;
    const double strong = detailed() ? 2 : 8;
    QPen edge(colours_.dark ? colours_.line : mix(colours_.line, colours_.wire, 0.4), 1);
    if (card_.bypassed) edge = QPen(colours_.wire, 1, Qt::DashLine);
    if (card_.bottleneck) edge = QPen(limit_colour, strong * 1.25);
    if (!card_.problem.isEmpty() && !(card_.bottleneck && card_.only_warning))
      edge = QPen(problem_colour(card_), strong);
    if (selected_)
      box(painter, rect_.adjusted(-4, -4, 4, 4), Qt::NoBrush, QPen(colours_.accent, strong), kCorner + 4);
    const QColor fill = mix(colours_.card, card_.colour, detailed() ? 0.05 : 0.4);
    box(painter, rect_,
        card_.bypassed ? colours_.canvas : mix(fill, colours_.canvas, card_.left_out ? 0.7 : 0), edge,
        kCorner);
    if (!detailed()) {
      if (zoom_ >= kSmallestNamedZoom)
        text(painter, rect_.adjusted(6, 0, -6, 0), qstring(card_.id), text_font(30, true), colours_.text,
             Qt::AlignHCenter);
      return;
    }
    draw_words(painter);
    if (card_.figures) draw_bar(painter);
    draw_tags(painter, limit_colour);
    for (const Socket& socket : card_.sockets) draw_socket(painter, socket);
  }

  void draw_words(QPainter& painter) const {
    const auto line = [this](double top) {
      return QRectF(rect_.left() + 12, rect_.top() + top, rect_.width() - 24, 18);
    };
    box(painter, {line(12).topLeft(), QSizeF(10, 10)}, card_.colour, Qt::NoPen, 3);
    const QRectF heading = line(8).adjusted(16, 0, 0, 0);
    const double name_width = text(painter, heading, qstring(card_.id), text_font(13, true),
                                   card_.bypassed || card_.left_out ? colours_.muted : colours_.text);
    const bool title_fits =
        QFontMetricsF(text_font(10)).horizontalAdvance(card_.title) + name_width + 6 < heading.width();
    if (title_fits) text(painter, heading, card_.title, text_font(10), colours_.muted, Qt::AlignRight);
    text(painter, line(27), words_.summary.isEmpty() && !title_fits ? card_.title : words_.summary,
         text_font(11), words_.summary_warns ? colours_.warning : colours_.muted);

    const QRectF last = line(card_.figures ? 45 : 56);
    const QString& aside = card_.figures ? words_.state : words_.memory;
    const double taken = text(painter, last, aside, text_font(10), colours_.muted, Qt::AlignRight);
    const QRectF rest = last.adjusted(0, 0, -taken - 4, 0);
    const bool fits = QFontMetricsF(text_font(11)).horizontalAdvance(words_.amount) <= rest.width();
    text(painter, rest, fits ? words_.amount : words_.amount.left(words_.amount.lastIndexOf(' ')),
         text_font(11), card_.figures ? colours_.text : colours_.muted);
  }

  // Solid for busy, dashes for starved, and empty for blocked.
  void draw_bar(QPainter& painter) const {
    const QRectF track(rect_.left() + 12, rect_.top() + 66, rect_.width() - 24, 5);
    box(painter, track, colours_.dark ? colours_.canvas : colours_.line, Qt::NoPen, 2);
    const double busy = std::max(3.0, track.width() * share(&NodeReport::busy_share) / 100);
    const double starved =
        std::min(track.width() - busy, track.width() * share(&NodeReport::starved_share) / 100);
    for (int dash = 0; dash * 6 + 5 <= starved; ++dash)
      painter.fillRect(QRectF(track.left() + busy + dash * 6 + 2, track.top() + 1, 3, 3), colours_.error);
    box(painter, {track.topLeft(), QSizeF(busy, track.height())}, card_.colour, Qt::NoPen, 2);
  }

  void draw_tags(QPainter& painter, const QColor& limit_colour) const {
    const auto solid = [&](const QRectF& rect, const QString& words, const QColor& colour) {
      box(painter, rect, colour, Qt::NoPen, 7);
      text(painter, rect, words, text_font(9, true), colours_.on_colour, Qt::AlignHCenter);
    };
    const auto hollow = [&](const QRectF& rect, const QString& words, const QColor& colour, double fill = 0) {
      box(painter, rect, colours_.canvas, QPen(mix(colours_.line, colour, 0.4), 1), 7);
      if (fill > 0) {
        painter.save();
        painter.setClipRect(QRectF(rect.topLeft(), QSizeF(rect.width() * fill, rect.height())));
        box(painter, rect, faint(card_.colour, 110), Qt::NoPen, 7);
        painter.restore();
      }
      text(painter, rect, words, text_font(9), fill > 0 ? colours_.text : colour, Qt::AlignHCenter);
    };
    const auto at_right = [this](double top, double width) {
      return QRectF(rect_.right() - 6 - width, top, width, 14);
    };
    const double top = rect_.top() - 8;
    const double bottom = rect_.bottom() - 7;
    if (card_.is_output) solid(card_.output_tag(), "output", colours_.accent);
    if (card_.offers_output) hollow(card_.output_tag(), "make output", colours_.accent);
    if (card_.bottleneck) {
      solid(at_right(top, keeps_up() ? 88 : 70), keeps_up() ? "input keeps up" : "bottleneck", limit_colour);
    } else if (!card_.note.isEmpty() && card_.note_callout.lines.empty()) {
      hollow(at_right(top, 38), "note", colours_.muted);
    }
    if (!card_.problem.isEmpty())
      solid({rect_.left() - 5, top + 2, 14, 14}, card_.only_warning ? "!" : "×", problem_colour(card_));
    if (!words_.buffer.isEmpty())
      hollow({rect_.left() + 6, bottom, 72, 14}, words_.buffer, colours_.muted, words_.buffer_fill);
    if (card_.figures && !words_.memory.isEmpty())
      hollow(at_right(bottom, 66), words_.memory, colours_.muted);
  }

  void draw_socket(QPainter& painter, const Socket& socket) const {
    const QPointF centre = card_.at(socket);
    const bool filled = socket.wire || socket.is_output();
    const QColor colour = socket.is_output() ? card_.colour : colours_.muted;
    box(painter, {centre - QPointF(5, 5), QSizeF(10, 10)}, filled ? colour : colours_.canvas,
        QPen(filled ? colours_.canvas : colour, 1.5), socket.is_branch() ? 1 : 5);
    if (socket.is_branch())
      text(painter, {centre + QPointF(7, 6), QSizeF(70, 14)}, qstring(socket.port), text_font(10), colour);
  }

  const Card& card_;
  const QRectF& rect_;
  bool selected_;
  double zoom_;
  CardText words_;
  const Theme& colours_ = theme();
};

void paint_wire(QPainter& painter, const QPainterPath& path, const QColor& colour, bool branch) {
  painter.strokePath(path, QPen(colour, 2, branch ? Qt::DashLine : Qt::SolidLine));
}

// Names are dropped before types are cut short.
void paint_signature(QPainter& painter, const Link& link, QStringList fields) {
  constexpr int kMaxLines = 3;
  constexpr double kLine = 13;
  const double span = link.path.currentPosition().x() - link.path.elementAt(0).x;
  const double room = std::floor(std::min(std::abs(span) - 14, 560.0));
  if (fields.empty() || room < 30) return;
  if (span < -kCardSize.width()) fields = QStringList{fields.mid(0, 20).join(",  ")};
  if (fields.size() > kMaxLines) {
    const qsizetype more = fields.size() - kMaxLines + 1;
    fields.resize(kMaxLines - 1);
    fields << QString("%1 more").arg(more);
  }
  // Over a level wire, but across a steep one, which would run through it anyway.
  const double height = kLine * fields.size();
  const QRectF area(link.middle - QPointF(room / 2, link.steep ? height / 2 : height + 3),
                    QSizeF(room, height));
  draw_sprite(painter, QString::asprintf("%d%d", link.steep, span > 0) + fields.join('\n'), area,
              [&](QPainter& sprite) {
                const QFontMetricsF metrics(text_font(10));
                double y = area.top();
                for (QString& field : fields) {
                  if (span > 0 && metrics.horizontalAdvance(field) > room) field = field.section(": ", -1);
                  const double width = std::min(room, metrics.horizontalAdvance(field) + 4);
                  const QRectF line(link.middle.x() - width / 2, std::exchange(y, y + kLine), width, kLine);
                  if (link.steep) sprite.fillRect(line, theme().canvas);
                  text(sprite, line, field, text_font(10), theme().muted, Qt::AlignHCenter);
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

void paint_zone(QPainter& painter, const Zone& zone, const QColor& colour, bool detailed) {
  for (const QRectF& area : zone.areas)
    box(painter, area, faint(colour, 24), QPen(faint(colour, 130), 1), 12);
  if (!detailed) return;
  const QRectF title = zone.title_rect();
  text(painter, title, zone.title, text_font(11, true), mix(colour, theme().text, 0.4));
}

void paint_overlay(QPainter& painter, const Overlay& overlay, double zoom) {
  const Theme& colours = theme();
  paint_wire(painter, overlay.loose_wire, overlay.refusal.isEmpty() ? colours.accent : colours.error, false);
  painter.strokePath(overlay.knife, QPen(colours.error, 1.5 / zoom, Qt::DashLine));
  if (overlay.lit_socket)
    box(painter, {*overlay.lit_socket - QPointF(7, 7), QSizeF(14, 14)}, colours.accent, Qt::NoPen, 7);
  if (!overlay.refusal.isEmpty()) {
    const double width = QFontMetricsF(text_font(kCalloutFontPixels)).horizontalAdvance(overlay.refusal);
    paint_callout(painter, {overlay.refusal_at + QPointF(12, 14), QSizeF(width + 2 * kCalloutIndent, 26)},
                  {overlay.refusal}, colours.error, 0.18);
  }
  if (!overlay.selection_box.isNull())
    box(painter, overlay.selection_box, faint(colours.accent, 28), QPen(colours.accent, 0), 0);
  if (overlay.ghost) {
    painter.setOpacity(0.75);
    CardPainter(*overlay.ghost, true, zoom).paint(painter);
    painter.setOpacity(1);
  }
}

}  // namespace

void paint_scene(QPainter& painter, const Scene& scene, const Selection& selection, const Overlay& overlay,
                 const QRectF& visible) {
  painter.setRenderHint(QPainter::Antialiasing);
  // A picture that is saved has all its detail, however small it is made.
  const double zoom = painter.device()->devType() == QInternal::Widget ? painter.worldTransform().m11() : 1;
  const bool detailed = zoom >= kSmallestReadableZoom;
  const Theme& colours = theme();
  const auto in_view = [near = visible.adjusted(-50, -50, 50, 50)](const QRectF& rect) {
    return rect.intersects(near);
  };

  for (auto zone = scene.zones().rbegin(); zone != scene.zones().rend(); ++zone) {
    if (std::ranges::any_of(zone->areas, in_view))
      paint_zone(painter, *zone, scene.card(zone->owner)->colour, detailed);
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
    if (link->wire == overlay.lit_wire) {
      painter.strokePath(link->path, QPen(colours.accent, 4));
    } else {
      paint_wire(painter, link->path, colour, link->socket.is_branch());
    }
  }
  for (const Link* link : links) {
    if (detailed) paint_signature(painter, *link, scene.cards()[link->from].fields);
  }
  for (const Sticky& sticky : scene.stickies()) {
    if (!in_view(sticky.rect)) continue;
    if (selection.contains(sticky.key) || overlay.selection_box.intersects(sticky.rect))
      box(painter, sticky.rect.adjusted(-4, -4, 4, 4), Qt::NoBrush, QPen(colours.accent, 2), 10);
    paint_callout(painter, sticky.rect, sticky.lines, colours.muted, 0.12);
  }
  for (const Card& card : scene.cards()) {
    if (!detailed || !in_view(card.area_of(card.note_callout) | card.area_of(card.problem_callout))) continue;
    paint_callout_of(painter, card, card.note_callout, colours.muted, 0.12);
    paint_callout_of(painter, card, card.problem_callout, problem_colour(card), 0.18);
  }
  for (const Card& card : scene.cards()) {
    const bool selected = selection.contains(card.id) || overlay.selection_box.intersects(card.rect);
    if (in_view(card.rect)) CardPainter(card, selected, zoom).paint(painter);
  }
  paint_overlay(painter, overlay, zoom);
}

}  // namespace headrace::ui
