#pragma once

#include "runtime/context.h"

namespace headrace {

// Times a wait inside the pipeline. Only the part that the consumer spends waiting too is a loss: the rest is
// hidden by buffers downstream.
class Starvation {
 public:
  explicit Starvation(Profile& profile) : profile_(profile), began_(idle_seconds()) {}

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

}  // namespace headrace
