#include "ui/timeline/timeline_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "profile/profile.h"
#include "ui/document/design.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/time_axis.h"

namespace headrace::ui {
namespace {

constexpr double kRulerHeight = 17;
constexpr double kEpochsHeight = 16;
constexpr double kLanesTop = kRulerHeight + kEpochsHeight + 2;
constexpr double kSpanPixels = 2;

// A lane grows with its rows, but more slowly, so that 64 overlapping calls leave room for the others.
double weight_of(const Lane& lane) { return std::pow(std::max<size_t>(1, lane.rows.size()), 0.75); }

QString label_of(const Span& span) {
  const QString kind = span.kind == SpanKind::Wait ? "waiting" : qstring(name_of(span.kind));
  return span.number > 0 && span.merged == 1 ? kind + " " + QString::number(span.number) : kind;
}

QString describe(const Span& span) {
  const QString length = qstring(format_seconds(span.end - span.begin));
  const QString start = "\nfrom " + QString::number(span.begin, 'f', 4) + " s";
  if (span.merged == 1) return label_of(span) + ", " + length + start;
  return qstring(count_of(span.merged, "span")) + " within " + length + ", of which " + label_of(span) +
         " took " + qstring(format_seconds(span.busy)) + start;
}

void paint_label(QPainter& painter, const QRectF& rect, const Span& span, const QColor& colour) {
  if (rect.width() < 18 || rect.height() < 10 || span.merged > 1) return;
  const QString name = label_of(span);
  const QString timed = name + " · " + qstring(format_seconds(span.end - span.begin));
  for (const QString& text : {timed, name, name.section(' ', -1)}) {
    if (painter.fontMetrics().horizontalAdvance(text) + 7 > rect.width()) continue;
    painter.setPen(colour);
    return painter.drawText(rect.adjusted(4, 0, 0, 0), Qt::AlignVCenter | Qt::TextDontClip, text);
  }
}

void paint_span(QPainter& painter, const QRectF& rect, const Span& span, const QColor& node_colour,
                double pixel_seconds) {
  const Theme& colours = theme();
  // As solid as its pixels are busy, so that merged or tiny spans do not pass for hard work.
  const double busy = span.busy / (rect.width() * pixel_seconds);
  const double solid = 0.3 + 0.7 * std::min(1.0, busy);
  if (span.kind == SpanKind::Wait) {
    painter.fillRect(rect, mix(colours.panel, colours.error, 0.16 * solid));
    painter.fillRect(rect.adjusted(0, rect.height() - 2, 0, 0),
                     mix(colours.panel, colours.error, 0.8 * solid));
    return paint_label(painter, rect, span, colours.error);
  }
  const bool opening = span.kind == SpanKind::Open;
  painter.fillRect(rect, mix(colours.panel, node_colour, opening ? 0.45 : solid));
  paint_label(painter, rect, span, opening ? colours.text : colours.on_colour);
}

}  // namespace

TimelineView::TimelineView(Design& design, const Runner& runner, TimeAxis& axis)
    : design_(design), runner_(runner), axis_(axis), scroll_(new QScrollBar(Qt::Vertical, this)) {
  setAccessibleName("Timeline");
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumHeight(60);
  scroll_->setSingleStep(14);
  scroll_->hide();
  axis.steer_from(this);
  connect(&axis, &TimeAxis::changed, this, &TimelineView::refresh);
  connect(&design, &Design::selection_changed, this, [this] { update(); });
  connect(scroll_, &QScrollBar::valueChanged, this, [this] { update(); });
}

double TimelineView::pixel_seconds() const {
  return (axis_.to() - axis_.from()) / std::max(1.0, TimeAxis::plot_area(rect()).width());
}

void TimelineView::refresh() {
  timeline_ = {};
  if (const Profile* profile = runner_.profile(); profile && isVisible()) {
    timeline_ = profile->timeline(axis_.from(), axis_.to(), pixel_seconds() * kSpanPixels);
  }
  lay_out_lanes();
  update();
}

void TimelineView::lay_out_lanes() {
  const double room = height() - kLanesTop - 2;
  double weights = 0;
  for (const Lane& lane : timeline_.lanes) weights += weight_of(lane);
  const double unit = std::clamp(room / std::max(1.0, weights), 12.0, 30.0);
  lane_tops_ = {0};
  for (const Lane& lane : timeline_.lanes)
    lane_tops_.push_back(lane_tops_.back() + std::floor(unit * weight_of(lane)));
  scroll_->setRange(0, std::max(0.0, lane_tops_.back() - room));
  scroll_->setPageStep(room);
  scroll_->setGeometry(width() - 11, kLanesTop, 10, room);
  scroll_->setVisible(scroll_->maximum() > 0);
}

QRectF TimelineView::lane_rect(size_t lane) const {
  return {0, kLanesTop + lane_tops_[lane] - scroll_->value(), 1.0 * width(),
          lane_tops_[lane + 1] - lane_tops_[lane]};
}

int TimelineView::lane_at(double y) const {
  for (size_t lane = 0; lane < timeline_.lanes.size(); ++lane) {
    if (y >= kLanesTop && y < lane_rect(lane).bottom()) return static_cast<int>(lane);
  }
  return -1;
}

// At least a pixel wide, and with a hairline before the next span where there is room for one.
QRectF TimelineView::stretch(const Span& span, double top, double height) const {
  const QRectF plot = TimeAxis::plot_area(rect());
  const double left = std::round(std::clamp(axis_.x_of(span.begin, plot), plot.left(), plot.right()));
  const double right = std::round(std::clamp(axis_.x_of(span.end, plot), plot.left(), plot.right()));
  const double gap = span.merged == 1 && right - left > 4 ? 1 : 0;
  return {left, top, std::max(1.0, right - left - gap), height};
}

QRectF TimelineView::rect_of(const Span& span, size_t lane, size_t row) const {
  const QRectF area = lane_rect(lane).adjusted(0, 1, 0, 0);
  const double pitch = area.height() / timeline_.lanes[lane].rows.size();
  const double top = std::round(area.top() + row * pitch);
  const double bottom = std::round(area.top() + (row + 1) * pitch);
  return stretch(span, top, std::max(1.0, bottom - top - (pitch > 3 ? 1 : 0)));
}

void TimelineView::paint_ruler(QPainter& painter) const {
  const QRectF plot = TimeAxis::plot_area(rect());
  painter.setPen(theme().muted);
  for (const double tick : axis_.ticks(plot)) {
    const double x = std::round(axis_.x_of(tick, plot));
    painter.fillRect(QRectF(x, 2, 1, height()), theme().line);
    if (x < width() - 50) painter.drawText(QPointF(x + 4, 12), axis_.tick_label(tick, plot));
  }
  for (const Span& epoch : timeline_.epochs) {
    const QRectF band = stretch(epoch, kRulerHeight, kEpochsHeight - 1);
    painter.fillRect(band, mix(theme().line, theme().wire, epoch.number % 2 == 0 ? 0.35 : 0));
    paint_label(painter, band, epoch, theme().text);
  }
}

void TimelineView::paint_lane(QPainter& painter, size_t lane) const {
  const QRectF area = lane_rect(lane);
  if (area.bottom() < kLanesTop || area.top() > height()) return;
  const NodeInfo& node = runner_.profile()->nodes()[timeline_.lanes[lane].node];
  const std::string_view gpu = timeline_.lanes[lane].gpu;
  const QColor colour = design_.colour_of(node.id);
  if (design_.selection().contains(node.id)) {
    painter.fillRect(area, QColor(colour.red(), colour.green(), colour.blue(), 30));
  }
  const QRectF name(14, area.top(), TimeAxis::plot_area(rect()).left() - 20, area.height());
  painter.setFont(text_font(11));
  painter.setPen(colour);
  painter.drawText(name, Qt::AlignVCenter | Qt::TextDontClip,
                   painter.fontMetrics().elidedText(gpu.empty() ? name_of(node) : qstring(gpu),
                                                    Qt::ElideRight, name.width()));
  painter.setFont(text_font(10));
  const auto& rows = timeline_.lanes[lane].rows;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const Span& span : rows[row])
      paint_span(painter, rect_of(span, lane, row), span, colour, pixel_seconds());
  }
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().panel);
  if (timeline_.lanes.empty()) {
    painter.setPen(theme().muted);
    return painter.drawText(
        rect(), Qt::AlignCenter,
        runner_.busy() ? "Starting…" : "Run the pipeline to see what each node does, and when.");
  }
  painter.setFont(text_font(10));
  paint_ruler(painter);
  painter.setClipRect(rect().adjusted(0, kLanesTop, 0, 0));
  for (size_t lane = 0; lane < timeline_.lanes.size(); ++lane) paint_lane(painter, lane);
}

QString TimelineView::tooltip_at(QPointF point) const {
  const auto touches = [&point](const QRectF& rect) { return rect.adjusted(-2, 0, 2, 1).contains(point); };
  for (const Span& epoch : timeline_.epochs) {
    if (touches(stretch(epoch, kRulerHeight, kEpochsHeight))) return describe(epoch);
  }
  const int lane = lane_at(point.y());
  if (lane < 0) return {};
  const auto& rows = timeline_.lanes[lane].rows;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const Span& span : rows[row]) {
      if (touches(rect_of(span, lane, row)))
        return name_of(runner_.profile()->nodes()[timeline_.lanes[lane].node]) + ": " + describe(span);
    }
  }
  return {};
}

bool TimelineView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), plain_tooltip(tooltip_at(help->pos())), this);
  return true;
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { refresh(); }

void TimelineView::showEvent(QShowEvent* /*event*/) { refresh(); }

// Only over the names; elsewhere the axis takes the wheel.
void TimelineView::wheelEvent(QWheelEvent* event) {
  scroll_->setValue(scroll_->value() - event->angleDelta().y() / 4);
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  const int lane = lane_at(event->position().y());
  if (lane >= 0 && event->position().x() < TimeAxis::plot_area(rect()).left()) {
    design_.select({runner_.profile()->nodes()[timeline_.lanes[lane].node].id});
  }
}

}  // namespace headrace::ui
