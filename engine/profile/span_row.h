#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "profile/span.h"

namespace headrace {

// Spans in order. The oldest are merged as more arrive, so that an endless run takes bounded memory.
class SpanRow {
 public:
  void append(const Span& span);
  size_t size() const { return spans().size(); }
  double latest() const { return spans().empty() ? -1 : spans().back().end; }

  // Merges the older three quarters down to a third of their number or fewer.
  void fold();
  // Its cost is proportional to the number of spans that it returns.
  std::vector<Span> slice(double from, double to, double resolution) const;

  template <typename Visitor>
  void for_each(double from, double to, Visitor visit) const {
    auto span = std::ranges::lower_bound(spans(), from, {}, &Span::end);
    for (; span != spans().end() && span->begin <= to; ++span) visit(*span);
  }

 private:
  class Coarsener;

  const std::deque<Span>& spans() const { return levels_.front(); }
  void gather(size_t level, size_t first, size_t count, double from, double to, Coarsener& out) const;

  // Level 0 holds the spans. Each entry of a later level summarises a few neighbours in the level before.
  std::vector<std::deque<Span>> levels_{1};
};

}  // namespace headrace
