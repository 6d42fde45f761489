#include "ui/charts/legend.h"

#include <QPainter>
#include <algorithm>

#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kRowHeight = 16;
constexpr double kMarkWidth = 20;
constexpr double kGap = 8;
constexpr double kWidestText = 220;

QFont legend_font() { return text_font(11); }

}  // namespace

double Legend::lay_out(std::vector<Entry> entries, double left, double right) {
  entries_ = std::move(entries);
  const QFontMetricsF metrics(legend_font());
  QPointF corner(left, 3);
  for (Entry& entry : entries_) {
    const double width =
        kMarkWidth + std::min(kWidestText, std::ceil(metrics.horizontalAdvance(entry.text))) + 4;
    if (corner.x() > left && corner.x() + width > right) corner = {left, corner.y() + kRowHeight};
    entry.rect = {corner, QSizeF(width, kRowHeight)};
    corner.rx() += width + kGap;
  }
  return entries_.empty() ? 0 : corner.y() + kRowHeight;
}

const Legend::Entry* Legend::entry_at(QPointF point) const {
  const auto found =
      std::ranges::find_if(entries_, [point](const Entry& each) { return each.rect.contains(point); });
  return found == entries_.end() ? nullptr : &*found;
}

void Legend::paint(QPainter& painter) const {
  QFont font = legend_font();
  for (const Entry& entry : entries_) {
    const bool shown = shows(entry.key);
    const QColor colour = shown ? entry.colour : mix(theme().panel, entry.colour, 0.3);
    const QPointF left(entry.rect.left() + 3, entry.rect.center().y());
    painter.fillRect(entry.rect, entry.key == highlighted_ ? theme().line : theme().panel);
    if (entry.style == Curve::Style::Area) {
      painter.fillRect(QRectF(left.x() + 2, left.y() - 5, 10, 10), colour);
    } else {
      painter.setPen(
          QPen(colour, entry.style == Curve::Style::Line ? 2 : 1, static_cast<Qt::PenStyle>(entry.style)));
      painter.drawLine(left, left + QPointF(13, 0));
    }
    font.setStrikeOut(!shown);
    painter.setFont(font);
    painter.setPen(shown ? theme().text : theme().muted);
    painter.drawText(entry.rect.adjusted(kMarkWidth, 0, 0, 0),
                     Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip,
                     painter.fontMetrics().elidedText(entry.text, Qt::ElideMiddle, kWidestText + 1));
  }
}

void Legend::toggle(const QString& key) {
  if (hidden_.erase(key) == 0) hidden_.insert(key);
}

void Legend::isolate(const QString& key) {
  std::set<QString> others;
  for (const Entry& entry : entries_) {
    if (entry.key != key) others.insert(entry.key);
  }
  hidden_ = std::ranges::includes(hidden_, others) ? std::set<QString>() : others;
}

bool Legend::highlight(const Entry* entry) {
  const auto key = entry ? std::optional(entry->key) : std::nullopt;
  return std::exchange(highlighted_, key) != key;
}

QColor Legend::shade(const QString& key, const QColor& colour) const {
  return highlighted_ && shows(*highlighted_) && key != highlighted_ ? mix(theme().panel, colour, 0.22)
                                                                     : colour;
}

}  // namespace headrace::ui
