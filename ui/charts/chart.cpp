#include "ui/charts/chart.h"

#include <QEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "profile/profile.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr double kMostValues = 60'000;  // that a frame copies from the profile
constexpr double kLineHeight = 13;

}  // namespace

Chart::Chart(const TrackContext& context, QString title) : Track(context), title_(std::move(title)) {
  setAccessibleName(title_);
}

std::vector<MemorySample> Chart::read_samples(TimeRange range, double points) const {
  if (!run_.profile()) return {};
  const double affordable = std::max(50.0, kMostValues / run_.profile()->nodes().size());
  return run_.profile()->memory(range.from, range.to, static_cast<int>(std::min(points, affordable)));
}

const MemorySample* Chart::sample_at(double seconds) const {
  const auto next = std::ranges::upper_bound(samples_, seconds, {}, &MemorySample::seconds);
  return next == samples_.begin() || seconds > run_.report().seconds ? nullptr : &*std::prev(next);
}

std::vector<Chart::Step> Chart::steps() const {
  std::vector<Step> steps(samples_.size());
  const double end = x_of(run_.report().seconds);
  for (size_t index = steps.size(); index-- > 0;) {
    steps[index].left = std::min(end, x_of(samples_[index].seconds));
    steps[index].right = index + 1 < steps.size() ? steps[index + 1].left : end;
  }
  return steps;
}

// As rectangles, which cost a fraction of a stroked line.
void Chart::paint_steps(QPainter& painter, const std::vector<Step>& heights, double bottom,
                        const QColor& colour) const {
  std::optional<double> before;
  for (const Step& step : heights) {
    if (step.right <= step.left) continue;
    const double y = bottom - std::round(step.value);
    painter.fillRect(QRectF(step.left, y, step.right - step.left, 1), colour);
    if (before && *before != y)
      painter.fillRect(QRectF(step.left, std::min(y, *before), 1, std::abs(y - *before) + 1), colour);
    before = y;
  }
}

void Chart::paint_remark(QPainter& painter, const QString& text) const {
  paint_tag(painter, {plot().left() + 2, std::round(area().center().y() - 6)}, text, theme().muted);
}

double Chart::paint_tag(QPainter& painter, QPointF top_left, const QString& text, const QColor& colour) {
  const QRectF tag(top_left, QSizeF(painter.fontMetrics().horizontalAdvance(text) + 6, 12));
  painter.fillRect(tag, translucent(theme().panel, 0.8));
  painter.setPen(colour);
  painter.drawText(tag, Qt::AlignCenter | Qt::TextDontClip | Qt::TextSingleLine, text);
  return tag.right();
}

QStringList Chart::caption() {
  freshen();
  if (!run_.profile()) return {};
  if (hover() && !selection_.dragging() && *hover() <= run_.report().seconds) return figures_at(*hover());
  return selection_.range() ? figures_over(*selection_.range()) : figures();
}

// A screen reader gets what the caption says.
bool Chart::event(QEvent* event) {
  const bool handled = Track::event(event);
  if (event->type() == QEvent::FocusIn || event->type() == QEvent::KeyPress)
    setAccessibleDescription(caption().join(", "));
  return handled;
}

void Chart::paint(QPainter& painter) {
  const Theme& colours = theme();
  painter.fillRect(QRectF(0, 0, area().width(), 1), colours.line);
  plot_data(painter);
  painter.setFont(text_font(11, true));
  painter.setPen(colours.text);
  painter.drawText(QPointF(kNamesLeft, 15), title_);
  painter.setFont(text_font(10));
  painter.setPen(selection_.range() && !hover() ? colours.accent : colours.muted);
  double baseline = 15;
  for (const QString& line : caption()) {
    baseline += kLineHeight;
    if (baseline > area().height() - 2) break;
    painter.drawText(QPointF(kNamesLeft, baseline),
                     painter.fontMetrics().elidedText(line, Qt::ElideMiddle, plot().left() - kNamesLeft - 4));
  }
}

}  // namespace headrace::ui
