#pragma once

#include <deque>
#include <map>

#include "runtime/trail.h"

namespace headrace {

using SavedTrails = std::map<uint64_t, std::vector<Landmark>>;

// A run's trails, by keys that stand for a node and a pass. Thread-safe.
class TrailBook {
 public:
  TrailPtr open(uint64_t key);

  // Forgets all that it had.
  void restart(const SavedTrails& trails = {});
  // Thinned to some kilobytes, however many passes are open.
  SavedTrails save() const;

 private:
  void forget_old_passes();

  mutable std::mutex mutex_;
  std::map<uint64_t, TrailPtr> trails_;
  std::deque<uint64_t> oldest_first_;
  size_t forget_at_ = 0;
};

}  // namespace headrace
