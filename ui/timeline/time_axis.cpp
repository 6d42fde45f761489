#include "ui/timeline/time_axis.h"

#include <algorithm>
#include <cmath>

#include "ui/timeline/shown_run.h"

namespace headrace::ui {
namespace {

constexpr double kNamesWidth = 176;
constexpr double kRightMargin = 14;
constexpr double kLiveSeconds = 2;
constexpr double kShortestSpan = 10e-6;
constexpr double kWholeMargin = 1.005;

constexpr int kFrameMs = 16;
constexpr double kFirstStepSeconds = 0.04;
constexpr double kDoublingsPerSecond = 4;
constexpr double kSpansPerSecond = 1.2;

}  // namespace

TimeAxis::TimeAxis(std::vector<const ShownRun*> runs) : runs_(std::move(runs)) {
  for (const ShownRun* run : runs_) {
    connect(run, &ShownRun::replaced, this, &TimeAxis::start_afresh);
    connect(run, &ShownRun::updated, this, &TimeAxis::follow_run);
  }
  follow_run();
}

double TimeAxis::longest_run() const {
  double longest = 0;
  for (const ShownRun* run : runs_) longest = std::max(longest, run->report().seconds);
  return longest;
}

void TimeAxis::start_afresh() {
  live_span_.reset();
  mode_ = runs_.size() == 1 && runs_.back()->live() ? Mode::Live : Mode::Whole;
}

void TimeAxis::follow_run() {
  const bool live = runs_.back()->live();
  if (live && !was_live_) start_afresh();
  was_live_ = live;
  if (!live && mode_ == Mode::Live) {
    place();
    mode_ = live_span_ ? Mode::Free : Mode::Whole;
  }
  place();
}

void TimeAxis::set_mode(Mode mode) {
  mode_ = mode;
  place();
}

void TimeAxis::stop_following() {
  if (runs_.back()->live()) set_mode(Mode::Free);
}

void TimeAxis::place() {
  if (mode_ == Mode::Live) {
    const double now = runs_.back()->report().seconds;
    // A short run would be a sliver of the full window, so the window grows to it in steps.
    span_ = live_span_.value_or(std::min(kLiveSeconds, std::exp2(std::ceil(std::log2(std::max(now, 0.5))))));
    from_ = std::max(0.0, now - span_);
  } else if (mode_ == Mode::Whole) {
    span_ = std::max(kShortestSpan, longest_run() > 0 ? longest_run() * kWholeMargin : 1);
    from_ = 0;
  }
  emit changed();
}

void TimeAxis::show(TimeRange range) {
  span_ = std::max(kShortestSpan, std::min(range.length(), longest_run() * kWholeMargin));
  from_ = range.middle() - span_ / 2;
  pan(0);
}

void TimeAxis::reveal(TimeRange range) {
  if (range.to <= from() || range.from >= to()) pan(range.from - span_ / 3 - from_);
}

void TimeAxis::zoom(double factor, double about_seconds) {
  const double longest = std::max(span_, longest_run() * kWholeMargin);
  const double span = std::clamp(span_ / factor, kShortestSpan, longest);
  if (mode_ == Mode::Live) {
    live_span_ = span;
    return place();
  }
  if (span == longest && factor < 1) return set_mode(Mode::Whole);
  from_ = about_seconds - (about_seconds - from_) * span / span_;
  span_ = span;
  pan(0);
}

void TimeAxis::pan(double seconds) {
  from_ = std::clamp(from_ + seconds, 0.0, std::max(0.0, longest_run() - span_ * 0.9));
  set_mode(Mode::Free);
}

void TimeAxis::hold(Motion motion) {
  if (!held_.insert(motion).second) return;
  move(motion, kFirstStepSeconds);
  frames_.start(kFrameMs, Qt::PreciseTimer, this);
  since_frame_.start();
}

void TimeAxis::release(Motion motion) {
  held_.erase(motion);
  if (held_.empty()) frames_.stop();
}

void TimeAxis::release_all() {
  held_.clear();
  frames_.stop();
}

// Moves by elapsed time, so that the speed is the same however long a frame takes.
void TimeAxis::timerEvent(QTimerEvent* /*event*/) {
  const double seconds = std::min(0.1, since_frame_.restart() / 1000.0);
  for (const Motion motion : held_) move(motion, seconds);
}

void TimeAxis::move(Motion motion, double held_seconds) {
  const double amount = motion == Motion::ZoomIn || motion == Motion::Later ? held_seconds : -held_seconds;
  if (motion == Motion::Earlier || motion == Motion::Later) return pan(amount * kSpansPerSecond * span_);
  zoom(std::exp2(amount * kDoublingsPerSecond), hover().value_or(from_ + span_ / 2));
}

std::optional<double> TimeAxis::hover() const {
  return hover_share_ ? std::optional(from_ + *hover_share_ * span_) : std::nullopt;
}

void TimeAxis::set_hover(std::optional<double> seconds) {
  hover_share_.reset();
  if (seconds) hover_share_ = std::clamp((*seconds - from_) / span_, 0.0, 1.0);
  emit hover_changed();
}

QRectF TimeAxis::plot_area(const QRectF& view) {
  return {view.left() + kNamesWidth, view.top(), std::max(1.0, view.width() - kNamesWidth - kRightMargin),
          view.height()};
}

double TimeAxis::x_of(double seconds, const QRectF& plot) const {
  return plot.left() + (seconds - from_) / span_ * plot.width();
}

double TimeAxis::seconds_at(double x, const QRectF& plot) const {
  return from_ + (x - plot.left()) / plot.width() * span_;
}

double TimeAxis::tick_step(const QRectF& plot) const {
  const double least = span_ / std::max(1.0, plot.width() / 80);
  const double decade = std::pow(10, std::floor(std::log10(least)));
  return decade * (least <= decade ? 1 : least <= decade * 2 ? 2 : least <= decade * 5 ? 5 : 10);
}

std::vector<double> TimeAxis::ticks(const QRectF& plot) const {
  const double step = tick_step(plot);
  const double first = std::ceil(from_ / step) * step;
  std::vector<double> ticks;
  for (int n = 0; first - from_ + n * step <= span_; ++n) ticks.push_back(first + n * step);
  return ticks;
}

QString TimeAxis::label(double seconds, const QRectF& plot, int extra_decimals) const {
  const double scale = to() < 1 ? 1000 : 1;
  const int decimals =
      extra_decimals - static_cast<int>(std::floor(std::log10(tick_step(plot) * scale) + 1e-6));
  return QString::number(seconds * scale, 'f', std::max(0, decimals)) + (to() < 1 ? " ms" : " s");
}

}  // namespace headrace::ui
