#include "ui/timeline/track.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr double kGripPixels = 4;
constexpr double kKeyStepPixels = 12;

std::optional<TimeAxis::Motion> motion_of(int key) {
  if (key == Qt::Key_W) return TimeAxis::Motion::ZoomIn;
  if (key == Qt::Key_S) return TimeAxis::Motion::ZoomOut;
  if (key == Qt::Key_A) return TimeAxis::Motion::Earlier;
  if (key == Qt::Key_D) return TimeAxis::Motion::Later;
  return std::nullopt;
}

}  // namespace

Track::Track(const TrackContext& context)
    : design_(context.design), run_(context.run), axis_(context.axis), selection_(context.selection) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::WheelFocus);
  setMouseTracking(true);
  connect(&axis_, &TimeAxis::changed, this, &Track::invalidate);
  connect(&axis_, &TimeAxis::hover_changed, this, qOverload<>(&QWidget::update));
  connect(&selection_, &TimeSelection::changed, this, qOverload<>(&QWidget::update));
}

void Track::invalidate() {
  fetched_size_ = {};
  update();
}

void Track::fetch_if_stale() {
  const QSize size = area().size().toSize();
  if (std::exchange(fetched_size_, size) != size) fetch();
}

double Track::x_of(double seconds) const {
  const QRectF area = plot();
  return std::round(std::clamp(axis_.x_of(seconds, area), area.left(), area.right()));
}

void Track::paint_all(QPainter& painter) {
  const Theme& colours = theme();
  const auto column = [this](double x, double width) { return QRectF(x, 0, width, area().height()); };
  painter.fillRect(area(), colours.panel);
  painter.setFont(text_font(10));
  fetch_if_stale();
  if (!run_.profile()) return;
  if (!on_axis_) return paint(painter);

  for (const double tick : axis_.ticks(plot()))
    painter.fillRect(column(x_of(tick), 1), mix(colours.panel, colours.line, 0.7));
  paint(painter);
  if (const TimeRange* range = selection_.range()) {
    const double left = x_of(range->from);
    painter.fillRect(column(left, x_of(range->to) - left), translucent(colours.accent, 0.17));
    for (const double end : {range->from, range->to}) {
      if (end >= axis_.from() && end <= axis_.to()) painter.fillRect(column(x_of(end), 1), colours.accent);
    }
  }
  if (hover()) painter.fillRect(column(x_of(*hover()), 1), translucent(colours.text, 0.6));
  paint_on_top(painter);
}

void Track::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint_all(painter);
  if (hasFocus() && !focusProxy()) painter.fillRect(QRect(0, 2, 2, height() - 4), theme().accent);
}

void Track::paint_at(QPainter& painter, QSize size) {
  picture_size_ = size;
  invalidate();
  painter.save();
  paint_all(painter);
  painter.restore();
  picture_size_ = {};
  invalidate();
}

void Track::show_tooltip(QPointF point) {
  fetch_if_stale();
  const QString text = run_.profile() ? tooltip_at(point) : QString();
  QToolTip::showText(mapToGlobal(point.toPoint() + QPoint(10, 0)), text, this);
}

bool Track::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) return true;  // they are shown without waiting
  if (event->type() == QEvent::Enter) qApp->installEventFilter(this);
  if (event->type() == QEvent::Leave || event->type() == QEvent::Hide) {
    qApp->removeEventFilter(this);
    pointer_.reset();
    axis_.set_hover(std::nullopt);
  }
  if (event->type() == QEvent::FocusOut) axis_.release_all();
  if (event->type() == QEvent::FocusOut && !underMouse()) axis_.set_hover(std::nullopt);
  return QWidget::event(event);
}

// Pointing at a track is enough to steer it with W, A, S and D, unless they are being typed as text.
bool Track::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride || !run_.profile()) return false;
  const auto* key = static_cast<QKeyEvent*>(event);
  const auto* widget = qobject_cast<QWidget*>(watched);
  if (!widget || !widget->hasFocus() || widget->window() != window() ||
      widget->testAttribute(Qt::WA_InputMethodEnabled) || key->modifiers() || !motion_of(key->key()))
    return false;
  if (!qobject_cast<const Track*>(widget)) setFocus();
  event->accept();
  return true;
}

void Track::wheelEvent(QWheelEvent* event) {
  if (!run_.profile()) return;
  const QPoint turn = event->angleDelta();
  const bool sideways = std::abs(turn.x()) > std::abs(turn.y());
  if (sideways || event->modifiers() & Qt::ShiftModifier)
    return axis_.pan(-(sideways ? turn.x() : turn.y()) / 1200.0 * axis_.span());
  const double x = std::max(event->position().x(), plot().left());
  axis_.zoom(std::pow(1.0025, turn.y()), seconds_at(on_axis_ ? x : plot().center().x()));
}

std::optional<double> Track::end_opposite(double x) const {
  const TimeRange* range = selection_.range();
  if (range && std::abs(axis_.x_of(range->to, plot()) - x) < kGripPixels) return range->from;
  if (range && std::abs(axis_.x_of(range->from, plot()) - x) < kGripPixels) return range->to;
  return std::nullopt;
}

void Track::mousePressEvent(QMouseEvent* event) {
  if (!run_.profile()) return;
  fetch_if_stale();
  drag_start_x_ = event->position().x();
  const bool pans = event->button() != Qt::LeftButton || event->modifiers() & Qt::ShiftModifier;
  gesture_ = pans ? Gesture::Pan : Gesture::Click;
  if (pans) return setCursor(Qt::ClosedHandCursor);
  if (drag_start_x_ >= plot().left()) axis_.stop_following();
  anchor_ = end_opposite(drag_start_x_).value_or(seconds_at(std::max(drag_start_x_, plot().left())));
}

void Track::mouseMoveEvent(QMouseEvent* event) {
  if (!run_.profile()) return;
  const double x = event->position().x();
  if (gesture_ == Gesture::Click && std::abs(x - drag_start_x_) >= kGripPixels &&
      std::max(x, drag_start_x_) > plot().left()) {
    gesture_ = Gesture::Select;
    selection_.set_dragging(true);
  }
  if (gesture_ == Gesture::Select)
    selection_.select(anchor_, std::clamp(seconds_at(x), axis_.from(), axis_.to()));
  if (gesture_ == Gesture::Pan) axis_.pan((std::exchange(drag_start_x_, x) - x) * pixel_seconds());
  axis_.set_hover(x >= plot().left() && x <= plot().right() ? std::optional(seconds_at(x)) : std::nullopt);
  pointer_ = gesture_ == Gesture::None ? std::optional(event->position()) : std::nullopt;
  if (!pointer_) return;
  setCursor(end_opposite(x) ? Qt::SplitHCursor : Qt::ArrowCursor);
  show_tooltip(event->position());
}

void Track::mouseReleaseEvent(QMouseEvent* event) {
  unsetCursor();
  selection_.set_dragging(false);
  if (std::exchange(gesture_, Gesture::None) != Gesture::Click || !run_.profile()) return;
  fetch_if_stale();
  click(event->position());
}

// The first of the two clicks has already selected whatever was there.
void Track::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || event->position().x() < plot().left()) return;
  zoom_to_selection(axis_, selection_);
}

void Track::click(QPointF /*point*/) { selection_.clear(); }

bool Track::press(const QKeyEvent& key) {
  if (key.key() == Qt::Key_Escape && !selection_.empty()) {
    selection_.clear();
  } else if (key.key() == Qt::Key_Home || key.key() == Qt::Key_End) {
    axis_.pan(key.key() == Qt::Key_Home ? -axis_.from() : axis_.longest_run());
  } else if (key.key() == Qt::Key_Left || key.key() == Qt::Key_Right) {
    const double step = (key.key() == Qt::Key_Left ? -kKeyStepPixels : kKeyStepPixels) * pixel_seconds();
    const double middle = axis_.from() + axis_.span() / 2;
    if (key.modifiers() & Qt::ShiftModifier) {
      axis_.stop_following();
      const double anchor = selection_.span() ? selection_.span()->span.begin : hover().value_or(middle);
      selection_.range() ? selection_.extend(step) : selection_.select(anchor, anchor + step);
    } else {
      axis_.set_hover(hover() ? *hover() + step : middle);
      show_tooltip({x_of(*hover()), height() / 2.0});
    }
  } else {
    return false;
  }
  return true;
}

void Track::keyPressEvent(QKeyEvent* event) {
  if (!run_.profile() || event->modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier))
    return QWidget::keyPressEvent(event);
  if (const auto motion = motion_of(event->key())) return axis_.hold(*motion);
  fetch_if_stale();
  if (!press(*event)) QWidget::keyPressEvent(event);
}

void Track::keyReleaseEvent(QKeyEvent* event) {
  if (const auto motion = motion_of(event->key()); motion && !event->isAutoRepeat()) axis_.release(*motion);
}

void zoom_to_selection(TimeAxis& axis, const TimeSelection& selection) {
  const std::optional<TimeRange> extent = selection.extent();
  if (!extent) return axis.set_mode(TimeAxis::Mode::Whole);
  const double margin = extent->length() > 0 ? extent->length() / 10 : axis.span() / 8;
  axis.show({extent->from - margin, extent->to + margin});
}

}  // namespace headrace::ui
