// Where a timeline's lanes are, and pinning, hiding and folding them.

#include <QContextMenuEvent>
#include <QMenu>
#include <QScrollBar>
#include <algorithm>

#include "profile/profile.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {
namespace {

constexpr double kButtonSide = 14;
constexpr double kIdleShare = 0.01;

}  // namespace

bool TimelineView::always_in_sight(const Lane& lane) const {
  return lane.node >= 0 && lane.gpu.empty() &&
         (run_.report().nodes[lane.node].info.is_consumer || run_.is_bottleneck(lane.node));
}

LaneState TimelineView::state_of(const Lane& lane, const QString& name) const {
  const auto chosen = lane_states_.find(name);
  const LaneState state = chosen == lane_states_.end() ? LaneState() : chosen->second;
  return always_in_sight(lane) ? LaneState{.pinned = true, .folded = state.folded} : state;
}

std::vector<LaneLayout::Request> TimelineView::requests_of(const std::vector<Lane>& lanes,
                                                           const std::vector<QString>& names) const {
  // A live run may have gained a lane between the two readings.
  std::vector<LaneLayout::Request> requests(lanes.size());
  for (size_t lane = 0; lane < std::min(lanes.size(), names.size()); ++lane)
    requests[lane] = {static_cast<int>(lanes[lane].rows.size()), state_of(lanes[lane], names[lane])};
  return requests;
}

TimelineView::Heights TimelineView::heights() const {
  const auto requests = run_.profile() ? requests_of(reader().outline(), reader().names())
                                       : std::vector<LaneLayout::Request>(1);
  return {static_cast<int>(kLanesTop + 3 + LaneLayout::height_of(requests, 0)),
          static_cast<int>(kLanesTop + 3 + LaneLayout::height_of(requests, 1))};
}

void TimelineView::lay_out_lanes() {
  layout_ = LaneLayout::of(requests_of(timeline_.lanes, names_), area().height() - kLanesTop - 2);
  if (in_picture()) return;
  scroll_->setRange(0, std::max(0.0, layout_.scrolling_height - layout_.scrolling_room));
  scroll_->setPageStep(layout_.scrolling_room);
  scroll_->setGeometry(width() - 11, kLanesTop, 10, layout_.scrolling_room);
  scroll_->setVisible(run_.profile() && scroll_->maximum() > 0);
}

QRectF TimelineView::lane_rect(size_t lane) const {
  const LaneLayout::Box& box = layout_.boxes[lane];
  return {0, kLanesTop + box.top - (in_picture() || box.fixed ? 0 : scroll_->value()), area().width(),
          box.height};
}

bool TimelineView::in_sight(size_t lane) const {
  const QRectF rect = lane_rect(lane);
  return rect.height() > 0 &&
         (layout_.boxes[lane].fixed ||
          (rect.bottom() > kLanesTop && rect.top() < kLanesTop + layout_.scrolling_room));
}

int TimelineView::lane_at(double y) const {
  const bool among_fixed = y >= kLanesTop + layout_.scrolling_room;
  for (size_t lane = 0; y >= kLanesTop && lane < timeline_.lanes.size(); ++lane) {
    if (layout_.boxes[lane].fixed == among_fixed && y < lane_rect(lane).bottom())
      return static_cast<int>(lane);
  }
  return -1;
}

int TimelineView::hidden_lanes() const {
  return static_cast<int>(std::ranges::count(layout_.boxes, 0.0, &LaneLayout::Box::height));
}

QRectF TimelineView::button_rect(size_t lane, LaneButton button) const {
  const Lane& shown = timeline_.lanes[lane];
  if (button == LaneButton::Fold ? shown.rows.size() < 2 : always_in_sight(shown)) return {};
  const double left = button == LaneButton::Fold  ? 0
                      : button == LaneButton::Pin ? plot().left() - 2 * kButtonSide - 8
                                                  : plot().left() - kButtonSide - 6;
  return {left, std::round(lane_rect(lane).center().y() - kButtonSide / 2), kButtonSide, kButtonSide};
}

std::optional<TimelineView::LaneButton> TimelineView::button_at(QPointF point) const {
  const int lane = lane_at(point.y());
  for (const LaneButton button : {LaneButton::Fold, LaneButton::Pin, LaneButton::Hide}) {
    if (lane >= 0 && button_rect(lane, button).contains(point)) return button;
  }
  return std::nullopt;
}

void TimelineView::change_lanes(const std::function<void()>& change) {
  change();
  invalidate();
  emit heights_changed();
}

void TimelineView::press_button(size_t lane, LaneButton button) {
  LaneState& state = lane_states_[names_[lane]];
  bool& flag = button == LaneButton::Fold  ? state.folded
               : button == LaneButton::Pin ? state.pinned
                                           : state.hidden;
  change_lanes([&flag] { flag = !flag; });
}

void TimelineView::show_all_lanes() {
  change_lanes([this] {
    for (auto& [name, state] : lane_states_) state.hidden = false;
  });
}

bool TimelineView::click_lane_controls(QPointF point) {
  if (const auto button = button_at(point)) {
    press_button(lane_at(point.y()), *button);
  } else if (point.x() < plot().left() && point.y() < kLanesTop && hidden_lanes() > 0) {
    show_all_lanes();
  } else {
    return false;
  }
  return true;
}

// Over the plot the right button pans instead. A menu opened from the keyboard is for the picked span's lane.
void TimelineView::contextMenuEvent(QContextMenuEvent* event) {
  const bool by_mouse = event->reason() == QContextMenuEvent::Mouse;
  if (!run_.profile() || (by_mouse && event->x() >= plot().left())) return;
  fetch_if_stale();
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  connect(&run_, &ShownRun::replaced, menu, &QMenu::close);
  if (const int lane = by_mouse ? lane_at(event->y()) : picked_place_ ? picked_place_->lane : -1; lane >= 0) {
    const std::pair<const char*, LaneButton> choices[] = {
        {state_of(lane).pinned ? "Unpin" : "Pin", LaneButton::Pin},
        {state_of(lane).folded ? "Unfold" : "Fold", LaneButton::Fold},
        {"Hide", LaneButton::Hide}};
    for (const auto& [text, button] : choices) {
      menu->addAction(text, this, [this, lane, chosen = button] { press_button(lane, chosen); })
          ->setEnabled(!button_rect(lane, button).isEmpty());
    }
    menu->addSeparator();
  }
  const auto for_each_lane = [this](auto change) {
    return [this, change] {
      change_lanes([&] {
        for (size_t lane = 0; lane < timeline_.lanes.size(); ++lane)
          change(timeline_.lanes[lane], lane_states_[names_[lane]]);
      });
    };
  };
  menu->addAction("Fold all", this, for_each_lane([](const Lane& lane, LaneState& state) {
                    state.folded = lane.rows.size() > 1;
                  }));
  menu->addAction("Hide the idle lanes", this, for_each_lane([this](const Lane& lane, LaneState& state) {
                    state.hidden |= lane.node >= 0 && !state.pinned &&
                                    run_.report().nodes[lane.node].busy_share < kIdleShare;
                  }));
  menu->addAction("Show all", this, &TimelineView::show_all_lanes)->setEnabled(hidden_lanes() > 0);
  menu->popup(event->globalPos());
}

}  // namespace headrace::ui
