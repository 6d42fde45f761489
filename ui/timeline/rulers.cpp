#include "ui/timeline/rulers.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "profile/profile.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/lanes.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr double kCellPixels = 4;
constexpr double kMinFramePixels = 5;

}  // namespace

Ruler::Ruler(const TrackContext& context) : Track(context) {
  setAccessibleName("Time ruler");
  setFocusPolicy(Qt::ClickFocus);
}

std::vector<Ruler::Tag> Ruler::tags() const {
  std::vector<Tag> tags;
  const auto add = [&](double x, const QString& text, const QColor& colour) {
    const double width = QFontMetrics(text_font(10)).horizontalAdvance(text) + 10;
    const double left = std::max(plot().left(), std::min(std::round(x - width / 2), plot().right() - width));
    const QRectF rect(left, 1, width, area().height() - 1);
    std::erase_if(tags, [&](const Tag& tag) { return tag.rect.intersects(rect); });
    tags.push_back({rect, text, colour});
  };
  if (const TimeRange* range = selection_.range();
      range && range->to > axis_.from() && range->from < axis_.to())
    add((x_of(range->from) + x_of(range->to)) / 2, seconds_text(range->length()), theme().accent);
  if (hover() && !selection_.dragging()) add(x_of(*hover()), axis_.label(*hover(), plot(), 2), theme().muted);
  return tags;
}

void Ruler::paint(QPainter& painter) {
  const std::vector<Tag> covering = tags();
  painter.setPen(theme().muted);
  for (const double tick : axis_.ticks(plot())) {
    const QString text = axis_.label(tick, plot());
    const QRectF rect(x_of(tick) + 4, 1, painter.fontMetrics().horizontalAdvance(text), area().height() - 1);
    const bool covered =
        std::ranges::any_of(covering, [&](const Tag& tag) { return tag.rect.intersects(rect); });
    if (!covered && rect.right() < area().right()) painter.drawText(QPointF(rect.left(), 12), text);
  }
}

void Ruler::paint_on_top(QPainter& painter) {
  painter.setPen(theme().on_colour);
  for (const Tag& tag : tags()) {
    painter.fillRect(tag.rect, tag.colour);
    painter.drawText(tag.rect, Qt::AlignCenter, tag.text);
  }
}

Overview::Overview(const TrackContext& context) : Track(context) {
  on_axis_ = false;
  setCursor(Qt::PointingHandCursor);
  setAccessibleName("Overview of the whole run");
  setFocusPolicy(Qt::ClickFocus);
  connect(&run_, &ShownRun::replaced, this, [this] { work_.clear(); });
}

double Overview::overall_x(double seconds) const {
  const double share = seconds / std::max(axis_.longest_run(), 1e-9);
  return std::round(plot().left() + std::clamp(share, 0.0, 1.0) * plot().width());
}

double Overview::overall_seconds(double x) const {
  return (x - plot().left()) / plot().width() * axis_.longest_run();
}

QRectF Overview::frame() const {
  const double left = std::min(overall_x(axis_.from()), plot().right() - kMinFramePixels);
  return {left, 3, std::max(kMinFramePixels, overall_x(axis_.to()) - left), area().height() - 5};
}

// Zooming changes nothing here, and a live run only once it has grown by a cell.
void Overview::fetch() {
  const double until = run_.report().seconds;
  if (!run_.profile() || until <= 0) return work_.clear();
  const double cells = std::ceil(plot().width() / kCellPixels);
  const double cell_seconds = axis_.longest_run() / cells;
  if (!work_.empty() && std::abs(cell_seconds / cell_seconds_ - 1) < 0.01 &&
      until - summed_until_ <= (run_.live() ? cell_seconds : 0))
    return;
  cell_seconds_ = cell_seconds;
  summed_until_ = until;
  const std::vector<NodeInfo>& nodes = run_.profile()->nodes();
  work_.assign(nodes.size(), std::vector<double>(cells));
  for (const Lane& lane : run_.profile()->timeline(0, until, cell_seconds).lanes) {
    add_work(lane, 0, cell_seconds, work_[lane.node]);
  }
}

void Overview::paint(QPainter& painter) {
  const Theme& colours = theme();
  const QRectF strip = plot().adjusted(0, 3, 0, -2);
  painter.setPen(colours.muted);
  painter.drawText(QRectF(kNamesLeft, 1, strip.left() - kNamesLeft, area().height()), Qt::AlignVCenter,
                   "whole run · " + seconds_text(axis_.longest_run()));
  painter.fillRect(strip, colours.canvas);

  std::vector<double> heights(work_.empty() ? 0 : work_.front().size());
  for (const auto& cells : work_) std::ranges::transform(heights, cells, heights.begin(), std::plus());
  const double most = heights.empty() ? 0 : std::ranges::max(heights);
  std::ranges::fill(heights, 0);
  for (size_t node = work_.size(); most > 0 && node-- > 0;) {
    const QColor colour = mix(colours.canvas, run_.colour(static_cast<int>(node)), 0.75);
    for (size_t cell = 0; cell < heights.size(); ++cell) {
      const double below = std::round(heights[cell]);
      const double above = std::round(heights[cell] += work_[node][cell] / most * strip.height());
      if (above == below) continue;
      const double left = overall_x(cell * cell_seconds_);
      painter.fillRect(
          QRectF(left, strip.bottom() - above, overall_x((cell + 1) * cell_seconds_) - left, above - below),
          colour);
    }
  }
  if (const auto extent = selection_.extent()) {
    const double left = overall_x(extent->from);
    painter.fillRect(QRectF(left, 0, std::max(2.0, overall_x(extent->to) - left), 2), colours.accent);
  }
  if (axis_.mode() == TimeAxis::Mode::Whole) return;
  const QRectF shown = frame();
  const QColor veil = translucent(colours.panel, 0.6);
  painter.fillRect(QRectF(strip.topLeft(), shown.bottomLeft()), veil);
  painter.fillRect(QRectF(shown.topRight(), strip.bottomRight()), veil);
  painter.setPen(colours.text);
  painter.drawRect(shown.adjusted(0, 0, -1, -1));
}

void Overview::mousePressEvent(QMouseEvent* event) {
  drag_start_x_ = event->position().x();
  dragged_ = false;
  moving_frame_ = axis_.span() < axis_.longest_run() && drag_start_x_ >= frame().left() - 2 &&
                  drag_start_x_ <= frame().right() + 2;
}

void Overview::mouseMoveEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (event->buttons() == Qt::NoButton) return;
  dragged_ |= moving_frame_ || std::abs(x - drag_start_x_) >= kMinFramePixels;
  if (moving_frame_) {
    axis_.pan(overall_seconds(x) - overall_seconds(std::exchange(drag_start_x_, x)));
  } else if (dragged_) {
    axis_.show({std::max(0.0, overall_seconds(std::min(x, drag_start_x_))),
                std::min(axis_.longest_run(), overall_seconds(std::max(x, drag_start_x_)))});
  }
}

void Overview::mouseReleaseEvent(QMouseEvent* event) {
  if (dragged_ || axis_.mode() == TimeAxis::Mode::Whole) return;
  axis_.pan(overall_seconds(event->position().x()) - axis_.from() - axis_.span() / 2);
}

void Overview::mouseDoubleClickEvent(QMouseEvent* /*event*/) { axis_.set_mode(TimeAxis::Mode::Whole); }

}  // namespace headrace::ui
