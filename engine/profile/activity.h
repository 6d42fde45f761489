#pragma once

#include "profile/visits.h"

namespace headrace {

class NodeRecord;

// Gives the calling thread's time to a node while it is in scope. It suspends the activity that it is nested
// in, which is what keeps a node's time apart from its inputs'.
class Activity {
 public:
  Activity(NodeRecord& node, SpanKind kind, int64_t number = 0) : Activity(&node, kind, number) {}
  // The time is nobody's: the thread is blocked.
  static Activity idle() { return {nullptr, SpanKind::Work, 0}; }
  // The time stays with whichever node has it now, but shows as another kind.
  static Activity relabelled(SpanKind kind);

  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  Activity(NodeRecord* node, SpanKind kind, int64_t number);

  static void switch_between(Activity* from, Activity* to);

  NodeRecord* node_;
  SpanKind kind_;
  int64_t number_;
  Activity* outer_;
  double began_ = 0;
  int row_ = 0;
};

// Notes which elements a node works on, or is asked for, while it is in scope. Without Detail::flow it does
// nothing.
class Visiting {
 public:
  // `origins` must outlive it. A delivery's are known only at its end.
  Visiting(NodeRecord& node, Visit::Kind kind, const Origins* origins = nullptr);
  Visiting(const Visiting&) = delete;
  Visiting& operator=(const Visiting&) = delete;
  ~Visiting() { finish(); }

  void end(const Origins& origins) {
    origins_ = &origins;
    finish();
  }

 private:
  void finish();

  NodeRecord* node_;
  Visit::Kind kind_;
  const Origins* origins_;
  double began_ = 0;
};

}  // namespace headrace
