#pragma once

#include "runtime/resume/seek_index.h"
#include "runtime/streams/stream.h"

namespace headrace {

// Reads a stream that gives the positions `given`, and discards all but the `wanted` ones. Failures and skips
// among the discarded are ignored, except a failure that stands for many elements (see failures.h).
StreamPtr discarding(StreamPtr stream, const Selection& given, const Selection& wanted);

// Gives only the `wanted` elements of a stream that has not been read yet, as cheaply as the stream allows.
StreamPtr restricted(StreamPtr stream, const Selection& wanted);

// The same, but it ignores every failure among the other elements, because an earlier run skipped them.
StreamPtr restricted_past_failures(StreamPtr stream, const Selection& wanted);

// A stream whose element at position p is at p + `offset` in one that a StreamContext has opened. Positions
// that would lie before its start are left out. With `reads_all`, a whole pass still reads the elements
// before the offset, and discards them.
StreamPtr shifted(StreamPtr stream, int64_t offset, bool reads_all = false);

// Lets a stage that drops elements seek. Each seek point pairs a position in its output with one in its
// input. If two points are equally far apart in both, nothing was dropped between them.
class DropIndex {
 public:
  explicit DropIndex(SeekIndexPtr seek_index) : seek_index_(std::move(seek_index)) {}

  struct Route {
    Selection inputs;
    Selection outputs;  // what those inputs give
  };
  Route restrict_to(const Selection& wanted);

  const SelectionCursor& input() const { return input_; }
  // The next `read` inputs gave `kept` outputs.
  void note(int64_t read, int64_t kept);

 private:
  SeekIndexPtr seek_index_;
  SelectionCursor input_;
  SelectionCursor output_;
  bool kept_all_before_ = false;
};

}  // namespace headrace
