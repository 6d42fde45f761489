#pragma once

#include "profile/visits.h"

namespace headrace {

class NodeRecord;

// Attributes the calling thread's time to a node while in scope. It suspends the enclosing activity, so that
// a node's time excludes its inputs'.
class Activity {
 public:
  Activity(NodeRecord& node, SpanKind kind, int64_t number = 0) : Activity(&node, kind, number) {}
  // For a blocked thread, whose time is attributed to no node.
  static Activity idle() { return {nullptr, SpanKind::Work, 0}; }
  // Keeps the time with the current node, but shows it as another kind.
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
class VisitScope {
 public:
  // `origins` must outlive this object. For a delivery they are known only at its end.
  VisitScope(NodeRecord& node, Visit::Kind kind, const Origins* origins = nullptr);
  VisitScope(const VisitScope&) = delete;
  VisitScope& operator=(const VisitScope&) = delete;
  ~VisitScope() { finish(); }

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
