#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace headrace {

// What a stream needs in order to start at its element `position`.
struct SeekPoint {
  int64_t position = 0;
  std::vector<int64_t> cursor;  // a few numbers, such as a file and an offset in it
};

// A number for each of a pass's latest parts, such as where a file begins or how long a branch is. It says
// exactly which parts hold some scattered positions, where seek points only say where to begin.
class PartNumbers {
 public:
  static constexpr int64_t kUnknown = -1;

  void set(int64_t part, int64_t number);
  int64_t of(int64_t part) const;
  int64_t end() const { return first + std::ssize(numbers); }
  void keep_last(size_t most);

  int64_t first = 0;
  std::deque<int64_t> numbers;
};

struct SavedSeekIndex {
  std::vector<SeekPoint> points;
  PartNumbers parts;
};

// The seek points of one pass over one node, which a checkpoint keeps. They only make resuming quicker: with
// none, a stream reads its way to the same place. It keeps many recent points and few old ones. Thread-safe.
class SeekIndex {
 public:
  explicit SeekIndex(SavedSeekIndex saved = {})
      : points_(std::move(saved.points)), parts_(std::move(saved.parts)) {}

  // Adds a point, unless a later one is there already.
  void mark(SeekPoint point);
  // As mark(), but it replaces the last point.
  void move_last(SeekPoint point);

  void note_part(int64_t part, int64_t number);

  PartNumbers parts() const;
  std::optional<SeekPoint> at_or_before(int64_t position) const;
  std::vector<SeekPoint> points(size_t most = SIZE_MAX) const;

 private:
  bool is_beyond(const SeekPoint& point) const;

  mutable std::mutex mutex_;
  std::vector<SeekPoint> points_;
  PartNumbers parts_;
};

// Null in a run that neither writes a checkpoint nor resumes from one.
using SeekIndexPtr = std::shared_ptr<SeekIndex>;

using SavedSeekIndexes = std::map<uint64_t, SavedSeekIndex>;

// A run's seek indexes, by keys that stand for a node and a pass. Thread-safe.
class SeekIndexStore {
 public:
  SeekIndexPtr open(uint64_t key, bool in_branch);

  // Replaces all of its indexes.
  void restart(const SavedSeekIndexes& seek_indexes = {});
  // The result is thinned to some kilobytes, however many passes are open.
  SavedSeekIndexes save() const;

 private:
  void forget_old_passes();

  mutable std::mutex mutex_;
  std::map<uint64_t, SeekIndexPtr> seek_indexes_;
  std::set<uint64_t> outer_;  // those outside any interleave's branch
  std::deque<uint64_t> oldest_first_;
  size_t forget_at_ = 0;
};

}  // namespace headrace
