#include "ui/charts/chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>

#include "profile/profile.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr double kMaxValues = 60'000;  // that a frame copies from the profile
constexpr double kLineHeight = 13;
constexpr double kLabelsWidth = 58;

}  // namespace

Chart::Chart(const TrackContext& context, QString title) : Track(context), title_(std::move(title)) {
  setAccessibleName(title_);
  on_theme_change(this, [this] { invalidate(); });
}

std::vector<MemorySample> Chart::read_samples(TimeRange range, double points) const {
  const double affordable = std::max(50.0, kMaxValues / run_.profile()->nodes().size());
  return run_.profile()->memory(range.from, range.to, static_cast<int>(std::min(points, affordable)));
}

const MemorySample* Chart::sample_at(double seconds) const {
  const auto next = std::ranges::upper_bound(samples_, seconds, {}, &MemorySample::seconds);
  return next == samples_.begin() || seconds > run_.report().seconds ? nullptr : &*std::prev(next);
}

double Chart::share_of(double seconds) const {
  return std::clamp((std::min(seconds, run_.report().seconds) - axis_.from()) / axis_.span(), 0.0, 1.0);
}

// Points are slow to draw, so a narrow step becomes a slope, and a level stretch keeps only its ends.
QList<QPointF> Chart::steps_through(const std::vector<double>& values) const {
  const double least_step = 2 * kPixelsPerPoint / plot().width();
  QList<QPointF> points;
  const auto add = [&points](QPointF point) {
    const qsizetype count = points.size();
    if (count >= 2 && points[count - 1].y() == point.y() && points[count - 2].y() == point.y())
      points.removeLast();
    points << point;
  };
  for (size_t index = 0; index < samples_.size(); ++index) {
    const bool last = index + 1 == samples_.size();
    const double left = share_of(samples_[index].seconds);
    const double right = share_of(last ? run_.report().seconds : samples_[index + 1].seconds);
    if (left >= 1) break;
    add({left, values[index]});
    if (right >= 1 || last || right - left > least_step) add({right, values[index]});
  }
  return points;
}

void Chart::fetch() {
  if (!run_.profile()) return;
  const double legend_height = legend_.lay_out(read(), plot().left(), area().right());
  box_ = plot().adjusted(0, legend_height + 7, 0, -9);
  box_.setHeight(std::max(box_.height(), 8.0));
  scale_ = choose_scale(box_.height());
  plot_.set(area().size(), box_, scale_, curves());
}

const Legend& Chart::legend() {
  fetch_if_stale();
  return legend_;
}

const Scale& Chart::scale() {
  fetch_if_stale();
  return scale_;
}

QPointF Chart::position_of(double seconds, double value) {
  fetch_if_stale();
  return {x_of(seconds), box_.bottom() - value / scale_.top * box_.height()};
}

QStringList Chart::caption() {
  fetch_if_stale();
  if (!run_.profile()) return {};
  if (hover() && !selection_.dragging() && *hover() <= run_.report().seconds) return figures_at(*hover());
  return selection_.range() ? figures_over(*selection_.range()) : figures();
}

QString Chart::tooltip_at(QPointF point) {
  fetch_if_stale();
  if (legend_.entry_at(point))
    return plain_tooltip("Click to hide or show it; double-click to see it alone.");
  const double seconds = seconds_at(point.x());
  if (point.x() < plot().left() || seconds > run_.report().seconds) return {};
  QString rows;
  for (const Reading& reading : readings_at(seconds)) {
    const QString swatch =
        reading.colour.isValid() ? "<font color=" + reading.colour.name() + ">■</font>" : "";
    rows += "<tr><td>" + swatch + "<td><nobr>" + reading.name.toHtmlEscaped() +
            "</nobr><td align=right><nobr>&nbsp;" + reading.value.toHtmlEscaped() + "</nobr>";
  }
  return rows.isEmpty() ? rows
                        : "<b>" + moment_text(seconds) + "</b><table cellspacing=2>" + rows + "</table>";
}

bool Chart::event(QEvent* event) {
  const bool handled = Track::event(event);
  // A screen reader gets what the caption says.
  if (event->type() == QEvent::FocusIn || event->type() == QEvent::KeyPress)
    setAccessibleDescription(caption().join(", "));
  if (event->type() == QEvent::Leave && legend_.highlight(nullptr)) invalidate();
  return handled;
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
  Track::mouseMoveEvent(event);
  const Legend::Entry* entry = pointer() ? legend_.entry_at(*pointer()) : nullptr;
  if (entry) {
    setCursor(Qt::PointingHandCursor);
    axis_.set_hover(std::nullopt);
  }
  if (legend_.highlight(entry)) invalidate();
}

void Chart::click(QPointF point) {
  const Legend::Entry* entry = legend_.entry_at(point);
  if (!entry) return Track::click(point);
  legend_.toggle(entry->key);
  invalidate();
}

void Chart::mouseDoubleClickEvent(QMouseEvent* event) {
  const Legend::Entry* entry = legend_.entry_at(event->position());
  if (!entry) return Track::mouseDoubleClickEvent(event);
  legend_.isolate(entry->key);
  invalidate();
}

bool Chart::press(const QKeyEvent& key) {
  const int place = key.key() - Qt::Key_1;
  if (place < 0 || place >= std::min<int>(9, std::ssize(legend_.entries()))) return Track::press(key);
  legend_.toggle(legend_.entries()[place].key);
  invalidate();
  return true;
}

void Chart::paint(QPainter& painter) {
  const Theme& colours = theme();
  painter.fillRect(QRectF(0, 0, area().width(), 1), colours.line);
  plot_.paint(painter);
  // Qt Charts has its grid under the areas, where a band's height could not be read off it.
  for (int tick = 1; tick < scale_.intervals; ++tick) {
    const double y = std::floor(box_.bottom() - box_.height() * tick / scale_.intervals);
    painter.fillRect(QRectF(box_.left(), y, box_.width(), 1), translucent(colours.line, 0.45));
  }
  legend_.paint(painter);
  painter.setFont(text_font(11));
  painter.setPen(colours.muted);
  painter.drawText(box_.adjusted(8, 0, 0, -box_.height() / 2), Qt::AlignVCenter | Qt::TextDontClip, remark());

  painter.setFont(text_font(11, true));
  painter.setPen(colours.text);
  painter.drawText(QPointF(kNamesLeft, 15), title_);
  painter.setFont(text_font(10));
  painter.setPen(selection_.range() && !hover() ? colours.accent : colours.muted);
  double baseline = 15;
  for (const QString& line : caption()) {
    baseline += kLineHeight;
    if (baseline > area().height() - 2) break;
    painter.drawText(
        QPointF(kNamesLeft, baseline),
        painter.fontMetrics().elidedText(line, Qt::ElideMiddle, plot().left() - kNamesLeft - kLabelsWidth));
  }
}

}  // namespace headrace::ui
