#include "ui/scene/scene_painter.h"

#include <QFontMetricsF>
#include <QTextLayout>
#include <algorithm>
#include <cmath>

#include "ui/document/notes.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kMaxLines = 5;
constexpr double kGap = 9;  // clear of a card's tags and selection ring
constexpr double kPadding = 5;
constexpr double kNarrow = kColumnPitch - 24;
constexpr double kWide = kCardSize.width() + kColumnPitch;

// Returns one line more than `most` if the text does not fit.
QStringList wrapped(const QString& words, double width, int most) {
  const QString text = words.left(200 * qsizetype{most}).replace('\n', QChar::LineSeparator);
  QTextLayout layout(text, text_font(kCalloutFontPixels));
  QTextOption option;
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  layout.setTextOption(option);
  QStringList lines;
  layout.beginLayout();
  for (QTextLine line; lines.size() <= most && (line = layout.createLine()).isValid();) {
    line.setLineWidth(width - 2 * kCalloutIndent);
    lines << text.mid(line.textStart(), line.textLength()).trimmed();
  }
  layout.endLayout();
  return lines;
}

QStringList cut_short(QStringList lines, int count, double width) {
  if (lines.size() <= count) return lines;
  const QString rest = lines[count - 1] + ' ' + lines[count] + "…";
  lines.resize(count);
  lines.back() = QFontMetricsF(text_font(kCalloutFontPixels))
                     .elidedText(rest, Qt::ElideRight, width - 2 * kCalloutIndent);
  return lines;
}

struct Obstacle {
  QRectF rect;
  bool is_wire = false;
};

// The segments of a wire, each with the room that its signature's label takes.
void add_legs(const Link& link, std::vector<Obstacle>& obstacles) {
  for (int corner = 1; corner < link.path.elementCount(); ++corner) {
    const QRectF leg = QRectF(link.path.elementAt(corner - 1), link.path.elementAt(corner)).normalized();
    obstacles.push_back({leg.adjusted(-1, leg.width() > kColumnPitch ? -14 : -1, 1, 1), true});
  }
}

class CalloutPlacer {
 public:
  explicit CalloutPlacer(const Scene& scene) {
    for (const Card& card : scene.cards()) {
      obstacles_.push_back({card.rect});
      right_edge_ = std::max(right_edge_, card.rect.right());
    }
    for (const Sticky& sticky : scene.stickies()) obstacles_.push_back({sticky.rect});
    for (const Zone& zone : scene.zones()) obstacles_.push_back({zone.title_rect(), true});
    for (const Link& link : scene.links()) add_legs(link, obstacles_);
  }

  // A problem may cover a wire. Problems prefer to go below the card, and notes above it.
  Callout place(const QRectF& card, const QString& words, bool is_problem) {
    const QRectF around = card.adjusted(-kWide, -120, kWide, 120);
    near_.clear();
    std::ranges::copy_if(obstacles_, std::back_inserter(near_), [&](const Obstacle& each) {
      return each.rect.intersects(around) && each.rect != card;
    });
    Callout best;
    double best_score = 0;
    for (const double width : {kNarrow, kWide, card.width()}) {
      const QStringList lines = wrapped(words, width, kMaxLines);
      const double left = std::min(card.left(), std::max(right_edge_ - width, leftmost_start(card, width)));
      for (const bool over_wires : {false, true}) {
        for (const bool below : {is_problem, !is_problem}) {
          const double room = room_beside(card, left, width, below, over_wires);
          const int roomy =
              std::clamp<int>((room - kGap - 2 * kPadding - 3) / kCalloutLineHeight, 0, kMaxLines);
          const int count =
              std::min<int>(std::max(roomy, room >= kCalloutLineHeight + 8 ? 1 : 0), lines.size());
          // The score is the share of the text that shows, less penalties for height and hidden wires.
          const double shown = count == lines.size() ? 1 : count * (width / kWide) / (kMaxLines + 1);
          const double score = shown * (1 - 0.02 * std::max(count, 2)) *
                               (!over_wires  ? 1
                                : is_problem ? 0.5
                                             : 0);
          if (score <= best_score) continue;
          best_score = score;
          const double height = count * kCalloutLineHeight + (roomy > 0 ? 2 * kPadding : 2);
          const double gap = roomy > 0 ? kGap : 5;
          best = {{left, below ? card.bottom() + gap : card.top() - gap - height, width, height},
                  cut_short(lines, count, width)};
        }
      }
      if (best_score > 0.95) break;
    }
    if (best.lines.empty()) return {};
    shrink_to_words(best, card);
    obstacles_.push_back({best.rect});
    best.rect.translate(-card.topLeft());
    return best;
  }

 private:
  // At the graph's right edge a callout reaches to the left instead, if there is a column there.
  double leftmost_start(const QRectF& card, double width) const {
    const bool first_column = std::ranges::none_of(
        near_, [&card](const Obstacle& each) { return !each.is_wire && each.rect.right() < card.left(); });
    return first_column ? card.left() : card.right() - width;
  }

  double room_beside(const QRectF& card, double left, double width, bool below, bool over_wires) const {
    double room = 1000;
    for (const auto& [rect, is_wire] : near_) {
      if ((is_wire && over_wires) || rect.right() < left || rect.left() > left + width) continue;
      if (below && rect.bottom() > card.bottom() + 2) room = std::min(room, rect.top() - card.bottom());
      if (!below && rect.top() < card.top() - 2) room = std::min(room, card.top() - rect.bottom());
    }
    return room;
  }

  static void shrink_to_words(Callout& callout, const QRectF& card) {
    const QFontMetricsF metrics(text_font(kCalloutFontPixels));
    double width = card.width();
    for (const QString& line : callout.lines)
      width = std::max(width, std::ceil(metrics.horizontalAdvance(line)) + 2 * kCalloutIndent);
    callout.rect.setLeft(std::max(callout.rect.left(), std::min(card.left(), callout.rect.right() - width)));
    callout.rect.setWidth(std::min(width, callout.rect.width()));
  }

  std::vector<Obstacle> obstacles_, near_;
  double right_edge_ = std::numeric_limits<double>::lowest();
};

}  // namespace

void place_callouts(std::vector<Card>& cards, const Scene& scene, bool with_notes) {
  std::vector<Card*> order;
  for (Card& card : cards) {
    card.problem_callout = card.note_callout = {};
    order.push_back(&card);
  }
  // Goes from right to left, so that a wide callout does not take its neighbour's only place.
  std::ranges::stable_sort(order, {}, [](const Card* card) { return -card->rect.left(); });
  CalloutPlacer placer(scene);
  for (Card* card : order) {
    if (!card->problem.isEmpty()) card->problem_callout = placer.place(card->rect, card->problem, true);
  }
  for (Card* card : order) {
    if (with_notes && !card->note.isEmpty()) card->note_callout = placer.place(card->rect, card->note, false);
  }
}

Sticky make_sticky(const FreeNote& note) {
  constexpr int kLongestSticky = 40;
  const QString text = qstring(note.text);
  const QStringList lines =
      cut_short(wrapped(text, kStickyWidth, kLongestSticky), kLongestSticky, kStickyWidth);
  return {note.key, text, {note.place, QSizeF(kStickyWidth, lines.size() * kCalloutLineHeight + 16)}, lines};
}

}  // namespace headrace::ui
