#pragma once

#include "runtime/stream.h"
#include "runtime/trail.h"

namespace headrace {

// Only the `wanted` elements of a stream that goes through `given`, which includes them. The failures and
// skips among the others do not count, except a failure that stands for many (see failures.h).
StreamPtr discarding(StreamPtr stream, const Selection& given, const Selection& wanted);

// Only the `wanted` elements of a stream that has not been read yet, as cheaply as it can give them.
StreamPtr narrowed(StreamPtr stream, const Selection& wanted);

// The same, where every failure among the others is one that an earlier run skipped.
StreamPtr narrowed_past_failures(StreamPtr stream, const Selection& wanted);

// A stream whose element at position p is at p + `offset` in one that an Opening has opened. Positions that
// would lie before its start are left out.
StreamPtr shifted(StreamPtr stream, int64_t offset);

// Narrows a stage that drops elements, from landmarks that pair a position in its output with one in its
// input. Between two that are equally far apart in both, nothing was dropped.
class DropTrail {
 public:
  explicit DropTrail(TrailPtr trail) : trail_(std::move(trail)) {}

  struct Route {
    Selection inputs;
    Selection outputs;  // what those inputs give
  };
  Route narrow(const Selection& wanted);

  const SelectionCursor& input() const { return input_; }
  // The next `read` inputs gave `kept` outputs.
  void note(int64_t read, int64_t kept);

 private:
  TrailPtr trail_;
  SelectionCursor input_;
  SelectionCursor output_;
  bool kept_all_before_ = false;
};

}  // namespace headrace
