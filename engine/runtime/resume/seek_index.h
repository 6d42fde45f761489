#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace headrace {

// What a stream needs in order to start at its element `position`.
struct SeekPoint {
  int64_t position = 0;
  std::vector<int64_t> cursor;  // a few numbers, such as a file and an offset in it
};

// The seek points of one pass over one node, which a checkpoint keeps. They only make resuming quicker: with
// none, a stream reads its way to the same place. It keeps many recent points and few old ones. Thread-safe.
class SeekIndex {
 public:
  explicit SeekIndex(std::vector<SeekPoint> points = {}) : points_(std::move(points)) {}

  // Adds a point, unless a later one is there already.
  void mark(SeekPoint point);
  // As mark(), but it replaces the last point.
  void move_last(SeekPoint point);

  std::optional<SeekPoint> at_or_before(int64_t position) const;
  std::vector<SeekPoint> points(size_t most = SIZE_MAX) const;

 private:
  bool is_beyond(const SeekPoint& point) const;

  mutable std::mutex mutex_;
  std::vector<SeekPoint> points_;
};

// Null in a run that neither writes a checkpoint nor resumes from one.
using SeekIndexPtr = std::shared_ptr<SeekIndex>;

using SavedSeekIndexes = std::map<uint64_t, std::vector<SeekPoint>>;

// A run's seek indexes, by keys that stand for a node and a pass. Thread-safe.
class SeekIndexStore {
 public:
  SeekIndexPtr open(uint64_t key);

  // Replaces all of its indexes.
  void restart(const SavedSeekIndexes& seek_indexes = {});
  // The result is thinned to some kilobytes, however many passes are open.
  SavedSeekIndexes save() const;

 private:
  void forget_old_passes();

  mutable std::mutex mutex_;
  std::map<uint64_t, SeekIndexPtr> seek_indexes_;
  std::deque<uint64_t> oldest_first_;
  size_t forget_at_ = 0;
};

}  // namespace headrace
