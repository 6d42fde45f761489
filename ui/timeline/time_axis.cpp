#include "ui/timeline/time_axis.h"

#include <QMouseEvent>
#include <QWidget>
#include <algorithm>
#include <cmath>

#include "ui/run/runner.h"

namespace headrace::ui {
namespace {

constexpr double kNamesWidth = 112;
constexpr double kRightMargin = 14;
constexpr double kLiveSeconds = 2;
constexpr double kShortestSpan = 10e-6;

}  // namespace

TimeAxis::TimeAxis(const Runner& runner) : runner_(runner), live_span_(kLiveSeconds) {
  connect(&runner, &Runner::updated, this, &TimeAxis::follow);
  connect(&runner, &Runner::state_changed, this, [this] {
    if (runner_.state() == Runner::State::Running) {
      live_span_ = kLiveSeconds;
      set_mode(Mode::Live);
    } else if (!runner_.busy() && mode_ == Mode::Live) {
      set_mode(live_span_ == kLiveSeconds ? Mode::Whole : Mode::Free);
    }
  });
}

void TimeAxis::set_mode(Mode mode) {
  mode_ = mode;
  follow();
}

void TimeAxis::follow() {
  const double now = runner_.report().seconds;
  if (mode_ == Mode::Live) {
    // A short run would be a sliver of the full window, so the window grows to it in steps.
    span_ = std::min(live_span_, std::exp2(std::ceil(std::log2(std::max(now, 0.5)))));
    from_ = std::max(0.0, now - span_);
  } else if (mode_ == Mode::Whole) {
    span_ = std::max(kShortestSpan, now > 0 ? now * 1.005 : 1);
    from_ = 0;
  }
  emit changed();
}

void TimeAxis::zoom(double factor, double about_seconds) {
  const double longest = std::max(span_, runner_.report().seconds * 1.005);
  const double span = std::clamp(span_ / factor, kShortestSpan, longest);
  if (mode_ == Mode::Live && runner_.busy()) {
    live_span_ = span;
    return follow();
  }
  if (span == longest && factor < 1) return set_mode(Mode::Whole);
  from_ = about_seconds - (about_seconds - from_) * span / span_;
  span_ = span;
  pan(0);
}

void TimeAxis::pan(double seconds) {
  from_ = std::clamp(from_ + seconds, 0.0, std::max(0.0, runner_.report().seconds - span_ * 0.9));
  set_mode(Mode::Free);
}

QRectF TimeAxis::plot_area(const QRectF& view) { return view.adjusted(kNamesWidth, 0, -kRightMargin, 0); }

double TimeAxis::x_of(double seconds, const QRectF& plot) const {
  return plot.left() + (seconds - from_) / span_ * plot.width();
}

double TimeAxis::seconds_at(double x, const QRectF& plot) const {
  return from_ + (x - plot.left()) / plot.width() * span_;
}

double TimeAxis::tick_step(const QRectF& plot) const {
  const double least = span_ / std::max(1.0, plot.width() / 80);
  const double decade = std::pow(10, std::floor(std::log10(least)));
  return decade * (least <= decade * 2 ? 2 : least <= decade * 5 ? 5 : 10);
}

std::vector<double> TimeAxis::ticks(const QRectF& plot) const {
  const double step = tick_step(plot);
  std::vector<double> ticks;
  for (auto n = static_cast<int64_t>(std::ceil(from_ / step)); n * step <= to(); ++n)
    ticks.push_back(n * step);
  return ticks;
}

QString TimeAxis::tick_label(double seconds, const QRectF& plot) const {
  const double scale = to() < 1 ? 1000 : 1;
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(tick_step(plot) * scale) + 1e-6)));
  return QString::number(seconds * scale, 'f', decimals) + (to() < 1 ? " ms" : " s");
}

void TimeAxis::steer_from(QWidget* view) {
  view->setFocusPolicy(Qt::StrongFocus);
  view->installEventFilter(this);
}

bool TimeAxis::steer_by_key(const QKeyEvent& event) {
  const int key = event.key();
  if (key == Qt::Key_W || key == Qt::Key_S) {
    zoom(key == Qt::Key_W ? 1.4 : 1 / 1.4, from_ + span_ / 2);
  } else if (key == Qt::Key_A || key == Qt::Key_D) {
    pan(span_ * (key == Qt::Key_A ? -0.15 : 0.15));
  } else if (key == Qt::Key_F || key == Qt::Key_L) {
    set_mode(key == Qt::Key_F ? Mode::Whole : Mode::Live);
  } else {
    return false;
  }
  return true;
}

void TimeAxis::steer_by_wheel(const QWheelEvent& event, const QRectF& plot) {
  const QPoint turn = event.angleDelta();
  if (std::abs(turn.x()) > std::abs(turn.y())) return pan(-turn.x() / 1200.0 * span_);
  if (event.modifiers() & Qt::ShiftModifier) return pan(-turn.y() / 1200.0 * span_);
  zoom(std::pow(1.0025, turn.y()), seconds_at(event.position().x(), plot));
}

bool TimeAxis::eventFilter(QObject* watched, QEvent* event) {
  if (!runner_.profile()) return false;
  if (event->type() == QEvent::KeyPress) return steer_by_key(*static_cast<QKeyEvent*>(event));
  const auto* pointer = dynamic_cast<QSinglePointEvent*>(event);
  if (!pointer) return false;
  const QRectF plot = plot_area(static_cast<QWidget*>(watched)->rect());
  const double x = pointer->position().x();
  if (event->type() == QEvent::Wheel && x >= plot.left()) {
    steer_by_wheel(*static_cast<QWheelEvent*>(event), plot);
    return true;
  }
  if (event->type() == QEvent::MouseButtonPress) grip_x_ = x;
  if (event->type() == QEvent::MouseButtonDblClick) set_mode(Mode::Whole);
  if (event->type() == QEvent::MouseMove && pointer->buttons() != Qt::NoButton) {
    pan((std::exchange(grip_x_, x) - x) / plot.width() * span_);
  }
  return false;
}

}  // namespace headrace::ui
