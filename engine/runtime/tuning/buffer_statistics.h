#pragma once

#include "profile/node_record.h"
#include "profile/profile.h"
#include "runtime/tuning/tuned_parameter.h"

namespace headrace {

// Times a wait inside the pipeline. Only the part that the consumer spends waiting too is a loss: the rest is
// hidden by buffers downstream.
class StarvationTimer {
 public:
  explicit StarvationTimer(Profile& profile) : profile_(profile), began_(idle_seconds()) {}

  double seconds() const { return std::max(0.0, idle_seconds() - began_); }

 private:
  double idle_seconds() const {
    const double now = profile_.seconds();
    NodeReport consumer;
    profile_.node(static_cast<int>(profile_.nodes().size()) - 1).fill(consumer, now);
    return now - consumer.self_seconds;
  }

  Profile& profile_;
  double began_;
};

// Collects what happens in one buffer into readings for its tuned parameter. The buffer's lock guards it.
// Times are in seconds.
class BufferStatistics {
 public:
  // Whether the buffer is full, and would otherwise start more work.
  void set_stalled(bool stalled, double now);

  struct Take {
    double asked_at;
    double got_at;
    int64_t elements;
    int64_t ready;  // elements still ready after this take
    int64_t held;   // elements held before this take
    int64_t capacity;
    bool draining;  // the input has ended
  };
  void note(const Take& take, TunedParameter& tuned);

 private:
  double stalled_seconds(double now) const {
    return stalled_before_ + (stalled_since_ >= 0 ? now - stalled_since_ : 0);
  }

  TunedParameter::Reading reading_;
  double reading_began_ = -1;
  double stalled_since_ = -1;
  double stalled_before_ = 0;
  double stall_blamed_ = 0;
  int64_t generation_ = -1;
};

}  // namespace headrace
