#include "runtime/trail_book.h"

#include <algorithm>

namespace headrace {
namespace {

// A pass that has ended may still be ahead of the last element delivered.
constexpr size_t kEndedPassesKept = 64;
constexpr size_t kNumbersSaved = 2048;

}  // namespace

TrailPtr TrailBook::open(uint64_t key) {
  const std::lock_guard lock(mutex_);
  // An epoch opens again the passes that it goes on with, before any new one can make them old.
  if (trails_.size() >= forget_at_ && !trails_.contains(key)) forget_old_passes();
  TrailPtr& trail = trails_[key];
  if (!trail) {
    trail = std::make_shared<Trail>();
    oldest_first_.push_back(key);
  }
  return trail;
}

void TrailBook::forget_old_passes() {
  std::deque<uint64_t> kept;
  size_t ended = 0;
  for (auto key = oldest_first_.rbegin(); key != oldest_first_.rend(); ++key) {
    if (trails_[*key].use_count() > 1 || ++ended <= kEndedPassesKept) {
      kept.push_front(*key);
    } else {
      trails_.erase(*key);
    }
  }
  oldest_first_ = std::move(kept);
  forget_at_ = trails_.size() * 5 / 4 + kEndedPassesKept;
}

void TrailBook::restart(const SavedTrails& trails) {
  const std::lock_guard lock(mutex_);
  trails_.clear();
  oldest_first_.clear();
  for (const auto& [key, landmarks] : trails) {
    trails_[key] = std::make_shared<Trail>(landmarks);
    oldest_first_.push_back(key);
  }
  forget_at_ = trails_.size() * 2 + kEndedPassesKept;
}

SavedTrails TrailBook::save() const {
  const std::lock_guard lock(mutex_);
  SavedTrails saved;
  for (const auto& [key, trail] : trails_) {
    if (auto last = trail->landmarks(1); !last.empty()) saved[key] = std::move(last);
  }
  for (auto& [key, landmarks] : saved) {
    const size_t numbers_each = 1 + landmarks.front().cursor.size();
    landmarks = trails_.at(key)->landmarks(std::max<size_t>(3, kNumbersSaved / saved.size() / numbers_each));
  }
  return saved;
}

}  // namespace headrace
