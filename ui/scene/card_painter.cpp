#include "ui/scene/scene_painter.h"

#include <QRegularExpression>
#include <algorithm>

#include "ui/scene/card_text.h"
#include "ui/scene/drawing.h"
#include "ui/style/icons.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

using namespace drawing;

constexpr double kCorner = 8;
constexpr QMarginsF kOverhang(14, 14, 14, 20);  // of a card's sockets, tags and selection ring

class CardPainter {
 public:
  CardPainter(const Card& card, bool selected, double zoom)
      : card_(card), rect_(card.rect), selected_(selected), zoom_(zoom) {
    if (named()) words_ = text_of(card);
  }

  void paint(QPainter& painter) const {
    draw_sprite(painter, key(), rect_ + kOverhang, [this](QPainter& sprite) { draw(sprite); });
  }

 private:
  bool detailed() const { return zoom_ >= kSmallestDetailedZoom; }
  bool named() const { return zoom_ >= kSmallestNamedZoom; }
  bool keeps_up() const { return card_.figures && card_.figures->info.is_consumer; }
  bool invites() const { return !card_.prompt.isEmpty(); }
  QColor ink() const { return card_.bypassed || card_.left_out ? colours_.muted : colours_.text; }
  // Rounds to hundredths, which is as fine as the bar can show.
  int share(double NodeReport::*which) const {
    return card_.figures && named() ? qBound(0, qRound(100 * (*card_.figures).*which), 100) : -1;
  }

  // The sprite's key, which must hold everything that draw() reads.
  QString key() const {
    QString key = QStringList{card_.name,    card_.icon,   card_.colour.name(), words_.kind,  words_.summary,
                              words_.amount, words_.state, words_.buffer,       words_.memory}
                      .join('\n');
    for (const bool flag :
         {selected_, keeps_up(), invites(), card_.bypassed, card_.is_output, card_.offers_output,
          card_.left_out, card_.bottleneck, card_.problem.isEmpty(), card_.only_warning, words_.summary_warns,
          card_.note.isEmpty(), card_.note_callout.lines.empty()}) {
      key += flag ? '1' : '0';
    }
    for (const Socket& socket : card_.sockets) key += qstring(socket.port) + (socket.wire ? '+' : '-');
    return key + QString::asprintf("%d %d %lld", share(&NodeReport::busy_share),
                                   share(&NodeReport::starved_share), card_.thumbnail.cacheKey());
  }

  void draw(QPainter& painter) const {
    const QColor limit_colour = keeps_up() ? colours_.good : colours_.warning;
    const double pixel = std::clamp(1 / zoom_, 1.0, 4.0);
    QPen edge(colours_.dark ? mix(colours_.line, card_.colour, 0.15) : mix(colours_.line, card_.colour, 0.35),
              pixel);
    if (card_.bypassed) edge = QPen(colours_.wire, pixel, Qt::DashLine);
    if (invites()) edge = QPen(colours_.accent, 1.5 * pixel, Qt::DashLine);
    if (card_.bottleneck) edge = QPen(limit_colour, 2.5 * pixel);
    if (!card_.problem.isEmpty() && !(card_.bottleneck && card_.only_warning))
      edge = QPen(problem_colour(card_), 2 * pixel);
    if (selected_) {
      const double gap = 2 + 2 * pixel;
      box(painter, rect_.adjusted(-gap, -gap, gap, gap), Qt::NoBrush, QPen(colours_.accent, 2 * pixel),
          kCorner + gap);
    }
    // A frame looks like a pile of cards, and a card in the light theme lies on its shadow.
    if (card_.is_frame())
      box(painter, rect_.translated(5, 5), colours_.card, QPen(colours_.wire, pixel), kCorner);
    for (int spread = 3; !colours_.dark && !card_.bypassed && spread > 0; --spread)
      box(painter, rect_.adjusted(1 - spread, 1, spread - 1, spread + 1), QColor(30, 45, 80, 11), Qt::NoPen,
          kCorner + spread);
    const QColor fill = mix(colours_.card, card_.colour, !named() ? 0.5 : colours_.dark ? 0.04 : 0);
    box(painter, rect_,
        card_.bypassed ? colours_.canvas : mix(fill, colours_.canvas, card_.left_out ? 0.7 : 0), edge,
        kCorner);
    if (!named()) return;
    if (!detailed()) return draw_brief(painter, limit_colour);
    draw_tile(painter, card_.tile());
    draw_words(painter);
    if (card_.figures) draw_bar(painter, {rect_.left() + 10, rect_.top() + 68, rect_.width() - 20, 5});
    draw_tags(painter, limit_colour);
    for (const Socket& socket : card_.sockets) draw_socket(painter, socket);
  }

  void draw_tile(QPainter& painter, const QRectF& tile) const {
    const QColor colour =
        card_.bypassed || card_.left_out ? mix(colours_.card, card_.colour, 0.5) : card_.colour;
    if (card_.thumbnail.isNull() || !detailed()) return paint_tile(painter, tile, card_.icon, colour);
    const QRectF whole = tile.adjusted(-3, -3, 3, 3);
    QRectF part(QPointF(), QSizeF(1, 1) * std::min(card_.thumbnail.width(), card_.thumbnail.height()));
    part.moveCenter(QRectF(card_.thumbnail.rect()).center());
    const int pixels = qRound(whole.width() * zoom_ * 2);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(whole, card_.thumbnail.copy(part.toRect())
                                 .scaled(pixels, pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    paint_tile(painter, {whole.left() - 4, whole.top() - 4, 17, 17}, card_.icon, colour);
  }

  // Far out, only the name and a fact or two are shown, but as large on the screen as they are close up.
  void draw_brief(QPainter& painter, const QColor& limit_colour) const {
    const double pixel = 1 / std::max(zoom_, 0.26);
    const double pitch = 13.5 * pixel;
    const int room = std::max(1, static_cast<int>((rect_.height() - 2 * pixel) / pitch));
    const QFont small = text_font(qRound(10 * pixel));
    const QFont large = text_font(qRound(11.5 * pixel), true);
    QRectF line(rect_.left() + 4 * pixel, 0, rect_.width() - 7 * pixel, pitch);
    const auto fits = [&line](const QString& words, const QFont& font, double indent = 0) {
      return QFontMetricsF(font).horizontalAdvance(words) + indent <= line.width();
    };
    const double indent = fits(card_.name, small, 16 * pixel) ? 16 * pixel : 0;
    // A long name takes a second line, since its end is often all that tells it from the next.
    QStringList name{card_.name};
    for (qsizetype cut = card_.name.size();
         room > 1 && !fits(name.front(), small) &&
         (cut = card_.name.lastIndexOf(QRegularExpression("[_ ]"), cut - 1)) > 0;)
      name = QStringList{card_.name.left(cut + 1), card_.name.mid(cut + 1)};
    QStringList facts{card_.bottleneck ? (keeps_up() ? "keeps up" : "bottleneck") : words_.state,
                      words_.summary};
    facts.removeAll("");
    facts = facts.mid(0, room - name.size());

    line.moveTop(rect_.center().y() - (name.size() + facts.size()) * pitch / 2);
    if (indent > 0) {
      draw_tile(painter, {line.left(), line.top(), pitch, pitch});
    } else {
      box(painter, {rect_.left() + kCorner, rect_.top() - pixel, rect_.width() - 2 * kCorner, 2.5 * pixel},
          card_.colour, Qt::NoPen, pixel);
    }
    for (const QString& part : name) {
      text(painter, line.adjusted(indent, 0, 0, 0),
           QFontMetricsF(small).elidedText(part, Qt::ElideMiddle, line.width()),
           indent > 0 && fits(part, large, indent) ? large : small, ink());
      line.translate(0, pitch);
    }
    for (const QString& fact : facts) {
      text(painter, line, fact, small,
           fact == words_.summary ? summary_colour()
           : card_.bottleneck     ? limit_colour
                                  : colours_.muted);
      line.translate(0, pitch);
    }
  }

  QColor summary_colour() const {
    return invites() ? colours_.accent : words_.summary_warns ? colours_.warning : colours_.muted;
  }

  void draw_words(QPainter& painter) const {
    const auto line = [this](double left, double top) {
      return QRectF(rect_.left() + left, rect_.top() + top, rect_.width() - left - 10, 16);
    };
    const QRectF heading = line(53, 9);
    const double name_width = text(painter, heading, card_.name, text_font(13, true), ink());
    const bool says_it_again =
        words_.kind.compare(QString(card_.name).replace('_', ' '), Qt::CaseInsensitive) == 0;
    const bool kind_fits =
        QFontMetricsF(text_font(10)).horizontalAdvance(words_.kind) + name_width + 6 < heading.width();
    if (kind_fits && !says_it_again)
      text(painter, heading, words_.kind, text_font(10), colours_.muted, Qt::AlignRight);

    // A function's steps go on in a second line, which has the card's whole width.
    const QFont font = text_font(11, invites());
    QString summary = words_.summary.isEmpty() && !kind_fits ? words_.kind : words_.summary;
    QString rest;
    for (qsizetype cut = summary.size(); !card_.figures &&
                                         QFontMetricsF(font).horizontalAdvance(summary) > heading.width() &&
                                         (cut = summary.lastIndexOf(invites() ? " " : " › ", cut - 1)) > 0;) {
      rest.prepend(summary.mid(cut));
      summary.truncate(cut);
    }
    text(painter, line(53, 28), summary, font, summary_colour());
    text(painter, line(invites() ? 53 : 10, 46), rest.trimmed(), font, summary_colour());

    const QRectF last = line(10, card_.figures ? 49 : rest.isEmpty() ? 57 : 63);
    const QString& aside = card_.figures ? words_.state : words_.memory;
    const double taken = text(painter, last, aside, text_font(10), colours_.muted, Qt::AlignRight);
    const QRectF left = last.adjusted(0, 0, -taken - 4, 0);
    const bool fits = QFontMetricsF(text_font(11)).horizontalAdvance(words_.amount) <= left.width();
    text(painter, left, fits ? words_.amount : words_.amount.left(words_.amount.lastIndexOf(' ')),
         text_font(11), card_.figures ? colours_.text : colours_.muted);
  }

  // Solid for busy, dashes for starved, and empty for blocked.
  void draw_bar(QPainter& painter, const QRectF& track) const {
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
      box(painter, rect, colours_.dark ? colours_.canvas : colours_.card,
          QPen(mix(colours_.line, colour, 0.4), 1), 7);
      if (fill > 0) {
        painter.save();
        painter.setClipRect(QRectF(rect.topLeft(), QSizeF(rect.width() * fill, rect.height())));
        box(painter, rect, translucent(card_.colour, 0.4), Qt::NoPen, 7);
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

}  // namespace

void paint_card(QPainter& painter, const Card& card, bool selected, double zoom) {
  CardPainter(card, selected, zoom).paint(painter);
}

QColor problem_colour(const Card& card) { return card.only_warning ? theme().warning : theme().error; }

}  // namespace headrace::ui
