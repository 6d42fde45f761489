#include "ui/canvas/scene_painter.h"

#include <QPainter>

#include "core/text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kSmallestReadableZoom = 0.35;
constexpr double kCorner = 8;

class ScenePainter {
 public:
  explicit ScenePainter(QPainter& painter)
      : painter_(painter), detailed_(painter.transform().m11() >= kSmallestReadableZoom) {}

  void wire(const QPainterPath& path, const QColor& colour, bool branch) {
    painter_.strokePath(path, QPen(colour, 2, branch ? Qt::DashLine : Qt::SolidLine));
  }

  // Names are dropped before types are cut short.
  void signature(const Link& link, QStringList fields) {
    constexpr int kMaxLines = 3;
    if (!detailed_ || fields.empty()) return;
    const double span = link.path.currentPosition().x() - link.path.elementAt(0).x;
    const double room = std::abs(span) - 14;
    if (room < 30) return;
    if (span < -kCardSize.width()) fields = QStringList{fields.join(",  ")};
    if (fields.size() > kMaxLines) {
      const qsizetype more = fields.size() - kMaxLines + 1;
      fields.resize(kMaxLines - 1);
      fields << QString("%1 more").arg(more);
    }
    painter_.setFont(text_font(10));
    const QFontMetricsF metrics(painter_.font());
    const QPointF middle = link.path.pointAtPercent(0.5);
    // Over a level wire, but across a steep one, which would run through it anyway.
    const bool steep = std::abs(link.path.slopeAtPercent(0.5)) > 0.15;
    double y = middle.y() - (steep ? 6.5 * fields.size() : 3 + 13 * fields.size());
    for (QString& field : fields) {
      if (span > 0 && metrics.horizontalAdvance(field) > room) field = field.section(": ", -1);
      const double width = std::min(room, metrics.horizontalAdvance(field) + 4);
      const QRectF line(middle.x() - width / 2, std::exchange(y, y + 13), width, 13);
      painter_.fillRect(line, colours_.canvas);
      text(line, field, text_font(10), colours_.muted, Qt::AlignHCenter);
    }
  }

  void card(const Card& card, bool selected) {
    const QRectF& rect = card.rect;
    const bool keeps_up = card.figures && card.figures->info.is_consumer;
    const QColor limit_colour = keeps_up ? colours_.good : colours_.warning;
    QPen edge(colours_.line, 1);
    if (card.bottleneck) edge = QPen(limit_colour, 2);
    if (!card.problem.isEmpty()) edge = QPen(problem_colour(card), 2);
    if (card.bypassed) edge = QPen(colours_.wire, 1, Qt::DashLine);
    if (selected) box(rect.adjusted(-4, -4, 4, 4), Qt::NoBrush, QPen(colours_.accent, 2), kCorner + 4);
    const QColor fill = mix(colours_.card, card.colour, detailed_ ? 0.05 : 0.6);
    box(rect, card.bypassed ? colours_.canvas : fill, edge, kCorner);
    if (!detailed_) return;

    const QRectF inside = rect.adjusted(12, 0, -12, 0);
    const auto line = [&inside](double top) {
      return QRectF(inside.left(), inside.top() + top, inside.width(), 18);
    };
    box({inside.left(), inside.top() + 12, 10, 10}, card.colour, Qt::NoPen, 3);
    const QRectF heading = line(8).adjusted(16, 0, 0, 0);
    const double name_width =
        text(heading, qstring(card.id), text_font(13, true), card.bypassed ? colours_.muted : colours_.text);
    const bool title_fits =
        QFontMetricsF(text_font(10)).horizontalAdvance(card.title) + name_width + 6 < heading.width();
    if (title_fits) text(heading, card.title, text_font(10), colours_.muted, Qt::AlignRight);
    const int64_t skipped = card.figures ? card.figures->skipped : 0;
    const QString summary = card.bypassed ? "bypassed"
                            : skipped > 0 ? qstring(format_count(skipped)) + " skipped"
                                          : card.summary;
    text(line(28), summary.isEmpty() && !title_fits ? card.title : summary, text_font(11),
         skipped > 0 ? colours_.warning : colours_.muted);

    if (card.figures) {
      figures(*card.figures, line(48), {inside.left(), rect.bottom() - 14, inside.width(), 4}, card.colour);
    } else {
      const bool held_up = card.unchecked && card.problem.isEmpty();
      text(line(56), held_up ? "fix its input first" : card.count, text_font(11), colours_.muted);
    }
    if (card.is_output) tag(rect.bottomRight() + QPointF(-10, 2), "output", colours_.muted);
    if (card.bottleneck && (card.problem.isEmpty() || card.only_warning))
      tag(rect.topRight() + QPointF(-10, 0), keeps_up ? "input keeps up" : "bottleneck", limit_colour);
    if (!card.note.isEmpty()) tag(rect.topLeft() + QPointF(46, 0), "note", colours_.muted);
    for (const Socket& each : card.sockets) socket(card, each);
  }

  void problem(const Card& card) {
    if (detailed_) callout(card.problem_rect(), card.problem, problem_colour(card));
  }

  void overlay(const Overlay& overlay) {
    wire(overlay.loose_wire, overlay.refusal.isEmpty() ? colours_.accent : colours_.error, false);
    if (overlay.lit_socket)
      box({*overlay.lit_socket - QPointF(7, 7), QSizeF(14, 14)}, colours_.accent, Qt::NoPen, 7);
    if (!overlay.refusal.isEmpty()) {
      const double width = QFontMetricsF(text_font(11)).horizontalAdvance(overlay.refusal) + 20;
      callout({overlay.refusal_at + QPointF(12, 14), QSizeF(width, 26)}, overlay.refusal, colours_.error);
    }
    if (!overlay.selection_box.isNull()) {
      QColor tint = colours_.accent;
      tint.setAlpha(28);
      box(overlay.selection_box, tint, QPen(colours_.accent, 0), 0);
    }
    if (overlay.ghost) {
      painter_.setOpacity(0.75);
      card(*overlay.ghost, true);
      painter_.setOpacity(1);
    }
  }

 private:
  QColor problem_colour(const Card& card) const {
    return card.only_warning ? colours_.warning : colours_.error;
  }

  void box(const QRectF& rect, const QBrush& fill, const QPen& edge, double corner) {
    painter_.setBrush(fill);
    painter_.setPen(edge);
    painter_.drawRoundedRect(rect, corner, corner);
  }

  // Returns the width that it took.
  double text(const QRectF& rect, const QString& words, const QFont& font, const QColor& colour,
              Qt::Alignment side = Qt::AlignLeft) {
    const QFontMetricsF metrics(font);
    const QString shown = metrics.elidedText(words.left(300), Qt::ElideRight, rect.width());
    painter_.setFont(font);
    painter_.setPen(colour);
    painter_.drawText(rect, side | Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, shown);
    return metrics.horizontalAdvance(shown);
  }

  void tag(QPointF right_end, const QString& words, const QColor& colour) {
    const double width = QFontMetricsF(text_font(9, true)).horizontalAdvance(words) + 12;
    const QRectF rect(right_end.x() - width, right_end.y() - 8, width, 14);
    box(rect, colour, Qt::NoPen, 7);
    text(rect, words, text_font(9, true), colours_.on_colour, Qt::AlignHCenter);
  }

  void callout(const QRectF& rect, const QString& words, const QColor& colour) {
    box(rect, mix(colours_.canvas, colour, 0.18), QPen(mix(colours_.canvas, colour, 0.6), 1), 6);
    painter_.setFont(text_font(11));
    painter_.setPen(colours_.text);
    painter_.drawText(rect.adjusted(8, 6, -8, -5), Qt::TextWordWrap, words.left(600));
  }

  void figures(const NodeReport& node, const QRectF& line, QRectF track, const QColor& colour) {
    const QString busy = "busy " + percent(node.busy_share);
    const double taken = text(line, busy, text_font(10), colours_.muted, Qt::AlignRight);
    const QString detail = node.elements > 0
                               ? qstring(format_seconds(node.self_seconds / node.elements)) + " each"
                               : "no output";
    text(line.adjusted(0, 0, -taken - 4, 0), detail, text_font(11), colours_.text);
    box(track, colours_.canvas, Qt::NoPen, 2);
    track.setWidth(std::max(4.0, track.width() * std::min(1.0, node.busy_share)));
    box(track, colour, Qt::NoPen, 2);
  }

  void socket(const Card& card, const Socket& socket) {
    const QPointF centre = card.at(socket);
    const bool filled = socket.wire || socket.is_output();
    const QColor colour = socket.is_output() ? card.colour : colours_.muted;
    box({centre - QPointF(5, 5), QSizeF(10, 10)}, filled ? colour : colours_.canvas,
        QPen(filled ? colours_.canvas : colour, 1.5), socket.is_branch() ? 1 : 5);
    if (socket.is_branch())
      text({centre + QPointF(9, 4), QSizeF(70, 14)}, qstring(socket.port), text_font(10), colour);
  }

  QPainter& painter_;
  const Theme& colours_ = theme();
  bool detailed_;
};

}  // namespace

void paint_scene(QPainter& painter, const Scene& scene, const Selection& selection, const Overlay& overlay,
                 const QRectF& visible) {
  painter.setRenderHint(QPainter::Antialiasing);
  ScenePainter paint(painter);
  const QRectF near = visible.adjusted(-100, -140, 100, 60);  // labels and problems stick out of their owners

  std::vector<const Link*> links;
  for (const Link& link : scene.links()) {
    const bool in_view = link.path.controlPointRect().adjusted(-1, -1, 1, 1).intersects(near);
    if (in_view && link.wire != overlay.hidden_wire) links.push_back(&link);
  }
  for (const Link* link : links) {
    const QColor resting = mix(theme().wire, scene.cards()[link->from].colour, 0.35);
    paint.wire(link->path, link->wire == overlay.lit_wire ? theme().text : resting, link->socket.is_branch());
  }
  for (const Link* link : links) paint.signature(*link, scene.cards()[link->from].fields);
  for (const Card& card : scene.cards()) {
    if (card.rect.intersects(near)) paint.card(card, selection.contains(card.id));
  }
  for (const Card& card : scene.cards()) {
    if (!card.problem.isEmpty() && card.rect.intersects(near)) paint.problem(card);
  }
  paint.overlay(overlay);
}

}  // namespace headrace::ui
