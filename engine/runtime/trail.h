#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace headrace {

// A place where a stream can start: what it needs in order to go on from its element `position`.
struct Landmark {
  int64_t position = 0;
  std::vector<int64_t> cursor;  // a few numbers, such as a file and an offset in it
};

// The landmarks of one pass over one node, which a checkpoint keeps. They only make resuming quicker: with
// none, a stream reads its way to the same place. It keeps many of the latest and few of the old.
// Thread-safe.
class Trail {
 public:
  explicit Trail(std::vector<Landmark> landmarks = {}) : landmarks_(std::move(landmarks)) {}

  // Ignored unless it lies beyond all the others.
  void mark(Landmark landmark);
  // The same, in place of the last.
  void move_last(Landmark landmark);

  std::optional<Landmark> at_or_before(int64_t position) const;
  std::vector<Landmark> landmarks(size_t most = SIZE_MAX) const;

 private:
  bool is_beyond(const Landmark& landmark) const;

  mutable std::mutex mutex_;
  std::vector<Landmark> landmarks_;
};

// Null in a run that neither writes a checkpoint nor resumes from one.
using TrailPtr = std::shared_ptr<Trail>;

}  // namespace headrace
