#pragma once

#include <vector>

namespace headrace::ui {

// How a lane is displayed, as set by the user or by the bottleneck's verdict.
struct LaneState {
  bool pinned = false;
  bool hidden = false;
  bool folded = false;  // its rows are shown as one
};

// Where the lanes of a timeline go. While they all fit, they keep their order. Otherwise the pinned ones
// stand still at the bottom, and the rest scroll above them.
struct LaneLayout {
  struct Request {
    int rows = 1;
    LaneState state;
  };
  struct Box {
    double top = 0;  // before scrolling
    double height = 0;
    bool fixed = false;
  };

  // `roominess` runs from 0, for a cramped view, to 1.
  static double height_of(const std::vector<Request>& lanes, double roominess);
  static LaneLayout of(const std::vector<Request>& lanes, double room);

  std::vector<Box> boxes;
  double scrolling_room = 0;  // above the fixed ones
  double scrolling_height = 0;
};

}  // namespace headrace::ui
