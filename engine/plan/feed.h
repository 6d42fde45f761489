#pragma once

#include <chrono>

#include "plan/run.h"

namespace headrace {

// One run of a checked pipeline, for a program with a loop of its own. That program chooses each epoch and
// pulls its elements, and the time between two pulls is the consumer's step. Thread-safe.
class Feed {
 public:
  // As for Run, but the options' epochs, limit and resume are not used, and nor is the consumer node.
  Feed(CheckedPipeline pipeline, RunOptions options);
  ~Feed();

  const CheckedPipeline& pipeline() const;
  uint64_t seed() const;
  // Its clock starts with the first epoch.
  std::shared_ptr<const Profile> profile() const;

  // Ends the epoch under way, if there is one. Throws Cancelled once it is closed.
  void begin_epoch(Progress from);
  // Goes to an element of the epoch under way.
  void seek(int64_t position);
  // It returns when the epoch's threads are idle.
  void end_epoch();
  void close();

  // Returns one element, or an empty chunk at the epoch's end. Nothing else uses the element's host memory,
  // so the caller may write to it. If `patience` runs out, the work goes on and a later call gets the result.
  // Throws Error, or Cancelled if no epoch is under way.
  std::optional<Chunk> next(std::chrono::milliseconds patience);

  // Whether next() would give an empty chunk. It waits as that does.
  std::optional<bool> at_end(std::chrono::milliseconds patience);

  // The position after the last element that next() returned.
  Progress progress() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace headrace
