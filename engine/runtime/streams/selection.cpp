#include "runtime/streams/selection.h"

#include <algorithm>
#include <cassert>

namespace headrace {

Selection Selection::from(int64_t first) {
  Selection selection;
  selection.add(first, kEndless);
  return selection;
}

void Selection::add(int64_t begin, int64_t end) {
  if (begin >= end) return;
  assert(ranges_.empty() || begin >= ranges_.back().begin);
  if (ranges_.empty() || begin > ranges_.back().end) return ranges_.push_back({begin, end});
  ranges_.back().end = std::max(ranges_.back().end, end);
}

Selection Selection::within(int64_t begin, int64_t end) const {
  Selection part;
  auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                    [&](const Range& each) { return each.end <= begin; });
  for (; range != ranges_.end() && range->begin < end; ++range)
    part.add(std::max(range->begin, begin), std::min(range->end, end));
  return part;
}

SelectionCursor::SelectionCursor(Selection selection)
    : selection_(std::move(selection)), position_(selection_.first()) {}

void SelectionCursor::advance(int64_t count) {
  while (position_ != kEndless && count >= run()) {
    count -= run();
    position_ = ++range_ < selection_.ranges().size() ? selection_.ranges()[range_].begin : kEndless;
  }
  if (position_ != kEndless) position_ += count;
}

}  // namespace headrace
