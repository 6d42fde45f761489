#pragma once

#include <cstddef>
#include <vector>

#include "core/count.h"

namespace headrace {

// Some of a pass's elements, by position.
class Selection {
 public:
  struct Range {
    int64_t begin;
    int64_t end;  // may be kEndless

    bool operator==(const Range&) const = default;
  };

  static Selection from(int64_t first);
  static Selection everything() { return from(0); }

  // It may not begin before the last one added.
  void add(int64_t begin, int64_t end);

  const std::vector<Range>& ranges() const { return ranges_; }
  // kEndless if there is none.
  int64_t first() const { return ranges_.empty() ? kEndless : ranges_.front().begin; }
  Selection within(int64_t begin, int64_t end) const;

  bool operator==(const Selection&) const = default;

 private:
  std::vector<Range> ranges_;
};

// Goes through a selection's positions in order.
class SelectionCursor {
 public:
  explicit SelectionCursor(Selection selection = Selection::everything());

  // kEndless past the last.
  int64_t position() const { return position_; }
  // How many in a row are selected from here; 0 past the last.
  int64_t run() const { return position_ == kEndless ? 0 : selection_.ranges()[range_].end - position_; }
  void advance(int64_t count);

 private:
  Selection selection_;
  size_t range_ = 0;
  int64_t position_;
};

}  // namespace headrace
