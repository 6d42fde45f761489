#include "profile/activity.h"

#include "profile/node_record.h"

namespace headrace {
namespace {

thread_local Activity* innermost = nullptr;

}  // namespace

Activity::Activity(NodeRecord* node, SpanKind kind, int64_t number)
    : node_(node), kind_(kind), number_(number), outer_(innermost) {
  switch_between(outer_, this);
}

Activity Activity::relabelled(SpanKind kind) {
  return {innermost != nullptr ? innermost->node_ : nullptr, kind, 0};
}

Activity::~Activity() { switch_between(this, outer_); }

void Activity::switch_between(Activity* from, Activity* to) {
  innermost = to;
  NodeRecord* leaving = from != nullptr ? from->node_ : nullptr;
  NodeRecord* entering = to != nullptr ? to->node_ : nullptr;
  if (leaving == nullptr && entering == nullptr) return;

  const double now = (leaving != nullptr ? leaving : entering)->now();
  if (leaving != nullptr) {
    if (from->kind_ == SpanKind::Work) {
      leaving->add_work(from->began_, now);
    } else {
      leaving->end(from->row_, now);
    }
  }
  if (entering != nullptr) {
    to->began_ = now;
    if (to->kind_ != SpanKind::Work) to->row_ = entering->begin(to->kind_, now, to->number_);
  }
}

VisitScope::VisitScope(NodeRecord& node, Visit::Kind kind, const Origins* origins)
    : node_(node.keeps_flow() ? &node : nullptr), kind_(kind), origins_(origins) {
  if (node_ != nullptr) began_ = node_->begin_visit(kind);
}

void VisitScope::finish() {
  if (node_ != nullptr) std::exchange(node_, nullptr)->end_visit(kind_, began_, origins_);
}

}  // namespace headrace
