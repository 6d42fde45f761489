#pragma once

#include "runtime/dial.h"

namespace headrace {

// Turns what happens in one window into its dial's readings. The window's lock guards it. Times are seconds.
class Gauge {
 public:
  // Whether the window is full, and would otherwise start more work.
  void set_stalled(bool stalled, double now);

  struct Take {
    double asked_at;
    double got_at;
    int64_t elements;
    int64_t ready;  // left for the reader
    int64_t held;   // before it
    int64_t capacity;
    bool draining;  // the input has ended
  };
  void note(const Take& take, Dial& dial);

 private:
  double stalled_seconds(double now) const {
    return stalled_before_ + (stalled_since_ >= 0 ? now - stalled_since_ : 0);
  }

  Dial::Reading reading_;
  double reading_began_ = -1;
  double stalled_since_ = -1;
  double stalled_before_ = 0;
  double stall_blamed_ = 0;
  int64_t generation_ = -1;
};

}  // namespace headrace
