#include "ui/timeline/lane_layout.h"

#include <algorithm>
#include <cmath>

namespace headrace::ui {
namespace {

constexpr double kMinLaneHeight = 14;
constexpr double kMaxLaneHeight = 28;

// A lane grows with its rows, but more slowly, so that 64 overlapping calls leave room for the others.
double lane_height(const LaneLayout::Request& lane, double roominess) {
  if (lane.state.hidden) return 0;
  if (lane.state.folded) return kMinLaneHeight;
  const double rows = std::max(1, lane.rows);
  return std::floor(
      std::lerp(kMinLaneHeight * std::pow(rows, 0.35), kMaxLaneHeight * std::pow(rows, 0.7), roominess));
}

}  // namespace

double LaneLayout::height_of(const std::vector<Request>& lanes, double roominess) {
  double height = 0;
  for (const Request& lane : lanes) height += lane_height(lane, roominess);
  return height;
}

LaneLayout LaneLayout::of(const std::vector<Request>& lanes, double room) {
  const double least = height_of(lanes, 0);
  const double roominess = std::clamp((room - least) / std::max(1.0, height_of(lanes, 1) - least), 0.0, 1.0);
  double pinned = 0;
  for (const Request& lane : lanes) pinned += least > room && lane.state.pinned ? lane_height(lane, 0) : 0;
  // The pinned lanes shrink if they would leave no room for the rest.
  const double squeeze = std::clamp((room - kMinLaneHeight) / std::max(pinned, 1.0), 0.1, 1.0);
  LaneLayout layout{.scrolling_room = std::max(0.0, std::floor(room - pinned * squeeze))};
  double fixed_top = layout.scrolling_room;
  for (const Request& lane : lanes) {
    const bool fixed = pinned > 0 && lane.state.pinned;
    double& top = fixed ? fixed_top : layout.scrolling_height;
    layout.boxes.push_back({top, std::floor(lane_height(lane, roominess) * (fixed ? squeeze : 1)), fixed});
    top += layout.boxes.back().height;
  }
  return layout;
}

}  // namespace headrace::ui
