#pragma once

#include <vector>

#include "profile/span.h"

namespace headrace {

// Spans in order, which give up detail, oldest first, so that an endless run stays bounded.
class SpanRow {
 public:
  void append(const Span& span) { spans_.push_back(span); }
  size_t size() const { return spans_.size(); }

  // Merges the older three quarters down to a third of their number or fewer.
  void fold();
  std::vector<Span> slice(double from, double to, double resolution) const;

 private:
  std::vector<Span> spans_;
};

}  // namespace headrace
