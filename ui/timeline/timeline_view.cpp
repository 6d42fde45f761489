#include "ui/timeline/timeline_view.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "profile/profile.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr double kMarkerSize = 9;
constexpr size_t kMaxTuningsInTooltip = 6;

// With many rows each is thin, so wider cells lose little, and they keep the cost of a frame constant.
double cell_pixels(const std::vector<Lane>& lanes) {
  size_t rows = 0;
  for (const Lane& lane : lanes) rows += lane.rows.size();
  return std::clamp(std::floor(rows / 8.0), 2.0, 6.0);
}

QString describe(const Span& span) {
  const QString length = seconds_text(span.end - span.begin);
  const QString start = "\nfrom " + moment_text(span.begin);
  if (span.merged == 1) return label_of(span) + ", " + length + start;
  return qstring(count_of(span.merged, "span")) + " within " + length + "\n" + label_of(span) + ": " +
         seconds_text(span.busy) + start;
}

}  // namespace

TimelineView::TimelineView(const TrackContext& context, QString title)
    : Track(context), title_(std::move(title)), scroll_(new QScrollBar(Qt::Vertical, this)) {
  setAccessibleName(title_.isEmpty() ? "Timeline" : title_ + ": timeline");
  scroll_->setAccessibleName("Lanes");
  scroll_->setSingleStep(14);
  scroll_->hide();
  connect(&design_, &Design::selection_changed, this, qOverload<>(&QWidget::update));
  connect(scroll_, &QScrollBar::valueChanged, this, qOverload<>(&QWidget::update));
  connect(&selection_, &TimeSelection::changed, this, &TimelineView::find_waypoints);
}

LaneReader TimelineView::reader() const { return {*run_.profile(), grouping_}; }

const PickedSpan* TimelineView::picked() const {
  return selection_.span() && selection_.span()->run == &run_ ? selection_.span() : nullptr;
}

void TimelineView::set_grouping(Grouping grouping) {
  grouping_ = grouping;
  find_waypoints();
  invalidate();
  if (picked_place_) scroll_to(*picked_place_);
}

const Timeline& TimelineView::shown() {
  fetch_if_stale();
  return timeline_;
}

void TimelineView::fetch() {
  timeline_ = {};
  if (run_.profile()) {
    const LaneReader lanes = reader();
    timeline_ = lanes.read(axis_.from(), axis_.to(), pixel_seconds() * cell_pixels(lanes.outline()));
    names_ = lanes.names();
  }
  lay_out_lanes();
}

// The rectangle is at least a pixel wide.
QRectF TimelineView::stretch(double begin, double end, double top, double height) const {
  const double left = x_of(begin);
  return {left, top, std::max(1.0, x_of(end) - left), height};
}

QRectF TimelineView::rect_of(const Span& span, size_t lane, size_t row) const {
  const QRectF rows = lane_rect(lane).adjusted(0, 1, 0, 0);
  if (state_of(lane).folded) return stretch(span.begin, span.end, rows.top(), rows.height() - 1);
  const double pitch = rows.height() / std::max<size_t>(1, timeline_.lanes[lane].rows.size());
  const double top = std::round(rows.top() + row * pitch);
  const double bottom = std::round(rows.top() + (row + 1) * pitch);
  return stretch(span.begin, span.end, top, std::max(1.0, bottom - top - (pitch > 3 ? 1 : 0)));
}

// The marker goes on top of its node's lane, or else among the epochs.
QRectF TimelineView::marker_of(const Tuning& tuning) const {
  const int node = run_.node_named(tuning.node);
  const bool has_lane = node >= 0 && !by_thread();
  return {x_of(tuning.seconds) - kMarkerSize / 2 + 0.5, has_lane ? lane_rect(node).top() : 3, kMarkerSize,
          kMarkerSize};
}

bool TimelineView::shows_marker(const Tuning& tuning) const {
  if (tuning.seconds < axis_.from() || tuning.seconds > axis_.to()) return false;
  const int lane = by_thread() ? -1 : run_.node_named(tuning.node);
  return lane < 0 || (in_sight(lane) && lane_at(marker_of(tuning).bottom() + 1) == lane);
}

std::optional<TimelineView::Hit> TimelineView::span_at(QPointF point) const {
  const int lane = lane_at(point.y());
  if (lane < 0 || point.x() < plot().left()) return std::nullopt;
  std::optional<Hit> hit;
  double least_distance = 3;
  const auto& rows = timeline_.lanes[lane].rows;
  for (int row = 0; row < std::ssize(rows); ++row) {
    const QRectF band = rect_of({}, lane, row);
    if (point.y() < band.top() - 1 || point.y() > band.bottom()) continue;
    for (const Span& span : rows[row]) {
      const double distance = std::max(x_of(span.begin) - point.x(), point.x() - x_of(span.end));
      if (distance >= least_distance) continue;
      least_distance = distance;
      hit = Hit{{lane, row}, span};
    }
  }
  return hit;
}

std::vector<const Tuning*> TimelineView::tunings_at(QPointF point) const {
  std::vector<const Tuning*> found;
  for (const Tuning& tuning : run_.report().tuning) {
    if (!shows_marker(tuning)) continue;
    if (marker_of(tuning).adjusted(-1, -1, 1, 1).contains(point)) found.push_back(&tuning);
  }
  return found;
}

QString TimelineView::describe_lane(int lane) const {
  const int index = timeline_.lanes[lane].node;
  if (index < 0) return names_[lane];
  const NodeReport& node = run_.report().nodes[index];
  QString text = run_.name(index) + " (" + qstring(node.info.type) + ")\nbusy " + percent(node.busy_share);
  if (has_flow(node))
    text += ", starved " + percent(node.starved_share) + ", blocked " + percent(node.blocked_share);
  return text;
}

QString TimelineView::tooltip_at(QPointF point) {
  fetch_if_stale();
  return run_.profile() ? plain_tooltip(words_at(point)) : QString();
}

QString TimelineView::words_at(QPointF point) const {
  if (const auto button = button_at(point)) {
    return button == LaneButton::Fold  ? "Fold its rows into one, or unfold them"
           : button == LaneButton::Pin ? "Keep it in sight while the others scroll"
                                       : "Hide it";
  }
  QStringList lines;
  const std::vector<const Tuning*> tunings = tunings_at(point);
  for (const Tuning* tuning : std::span(tunings).last(std::min(tunings.size(), kMaxTuningsInTooltip))) {
    lines << qstring(tuning->node) + ": " + label_of(*tuning) + " at " + moment_text(tuning->seconds)
          << "    " + qstring(tuning->reason);
  }
  if (!lines.empty()) return lines.join('\n');
  const int lane = lane_at(point.y());
  if (point.x() < plot().left()) return lane < 0 ? QString() : describe_lane(lane);
  for (const Span& epoch : timeline_.epochs) {
    if (stretch(epoch.begin, epoch.end, 0, kLanesTop).contains(point)) return describe(epoch);
  }
  const std::optional<Hit> hit = span_at(point);
  if (!hit) return {};
  return (run_.name(hit->span.node) + ": " + describe(hit->span) + '\n' +
          origins_of(run_.report(), hit->span.node, hit->span))
      .trimmed();
}

void TimelineView::find_waypoints() {
  waypoints_.clear();
  picked_place_.reset();
  if (!picked()) return;
  const LaneReader lanes = reader();
  picked_place_ = lanes.place_of({picked()->node, picked()->span.begin, picked()->span.end});
  for (const JourneyStop& stop : selection_.journey()) waypoints_.push_back({stop, lanes.place_of(stop)});
  setAccessibleDescription(run_.name(picked()->node) + ": " + describe(picked()->span));
}

void TimelineView::select_node(int node) {
  if (node < 0) return;
  const std::string& id = run_.profile()->nodes()[node].id;
  if (design_.document().node(id)) design_.select({id});
}

void TimelineView::pick(Place place, const Span& span) {
  axis_.stop_following();
  selection_.pick({&run_, span.node, span});
  axis_.reveal({span.begin, span.end});
  scroll_to(place);
}

void TimelineView::scroll_to(Place place) {
  fetch_if_stale();
  if (layout_.boxes[place.lane].fixed) return;
  const QRectF row = rect_of({}, place.lane, place.row);
  const double hidden_above = std::max(0.0, kLanesTop - row.top());
  scroll_->setValue(scroll_->value() - hidden_above +
                    std::max(0.0, row.bottom() - kLanesTop - layout_.scrolling_room));
}

void TimelineView::click(QPointF point) {
  if (click_lane_controls(point)) return;
  if (const auto tunings = tunings_at(point); !tunings.empty())
    return selection_.pick(PickedTuning{&run_, *tunings.back()});
  if (const int lane = lane_at(point.y()); point.x() < plot().left())
    return select_node(lane < 0 ? -1 : timeline_.lanes[lane].node);
  for (const Span& epoch : timeline_.epochs) {
    if (stretch(epoch.begin, epoch.end, 0, kLanesTop).contains(point))
      return selection_.select(epoch.begin, epoch.end);
  }
  const std::optional<Hit> hit = span_at(point);
  if (!hit) return selection_.clear();
  const double seconds = std::clamp(seconds_at(point.x()), hit->span.begin, hit->span.end);
  pick(hit->place,
       hit->span.merged > 1 ? reader().nearest(hit->place, seconds).value_or(hit->span) : hit->span);
}

void TimelineView::step_along(bool forwards) {
  if (!picked_place_) return step_across(true, false);
  const Place place = *picked_place_;
  const Span& span = picked()->span;
  const std::optional<Span> next = reader().seek(place, forwards ? span.end : span.begin, forwards);
  if (next) pick(place, *next);
}

// With nothing picked, it starts from the edge that it moves away from.
void TimelineView::step_across(bool downwards, bool whole_lanes) {
  std::vector<Place> places;
  for (int lane = 0; lane < std::ssize(timeline_.lanes); ++lane) {
    for (int row = 0; row < std::ssize(timeline_.lanes[lane].rows); ++row) places.push_back({lane, row});
  }
  if (!downwards) std::ranges::reverse(places);
  const TimeRange view{axis_.from(), axis_.to()};
  const TimeRange around = picked() ? TimeRange{picked()->span.begin, picked()->span.end} : view;
  const double seconds = std::clamp(around.middle(), view.from, view.to);
  for (const Place place : places) {
    if (const std::optional<Place> here = picked_place_) {
      const int way = place.lane != here->lane ? place.lane - here->lane
                      : whole_lanes            ? 0
                                               : place.row - here->row;
      if ((downwards ? way : -way) <= 0) continue;
    }
    if (timeline_.lanes[place.lane].rows[place.row].empty() || state_of(place.lane).hidden) continue;
    if (const std::optional<Span> span = reader().nearest(place, seconds)) return pick(place, *span);
  }
}

void TimelineView::step_to_tuning(bool forwards) {
  const std::vector<Tuning>& tunings = run_.report().tuning;
  const PickedTuning* current = selection_.tuning();
  const double seconds = current ? current->tuning.seconds : forwards ? axis_.from() : axis_.to();
  const auto next = forwards ? std::ranges::upper_bound(tunings, seconds, {}, &Tuning::seconds)
                             : std::ranges::lower_bound(tunings, seconds, {}, &Tuning::seconds);
  if (next == (forwards ? tunings.end() : tunings.begin())) return;
  const Tuning& tuning = forwards ? *next : *std::prev(next);
  axis_.stop_following();
  axis_.reveal({tuning.seconds, tuning.seconds});
  selection_.pick(PickedTuning{&run_, tuning});
}

bool TimelineView::press(const QKeyEvent& key) {
  const int code = key.key();
  if (key.modifiers() & Qt::ShiftModifier) return Track::press(key);
  if (code == Qt::Key_Left || code == Qt::Key_Right) {
    step_along(code == Qt::Key_Right);
  } else if (code == Qt::Key_Up || code == Qt::Key_Down) {
    step_across(code == Qt::Key_Down, false);
  } else if (code == Qt::Key_PageUp || code == Qt::Key_PageDown) {
    step_across(code == Qt::Key_PageDown, true);
  } else if ((code == Qt::Key_Return || code == Qt::Key_Enter) && picked()) {
    select_node(picked()->node);
  } else if (code == Qt::Key_M && picked()) {
    selection_.select(picked()->span.begin, picked()->span.end);
  } else {
    return Track::press(key);
  }
  return true;
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  if (event->position().x() >= plot().left()) return Track::wheelEvent(event);
  scroll_->setValue(scroll_->value() - event->angleDelta().y() / 4);
}

}  // namespace headrace::ui
