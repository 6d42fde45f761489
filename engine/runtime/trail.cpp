#include "runtime/trail.h"

#include <algorithm>
#include <tuple>

namespace headrace {
namespace {

constexpr size_t kMostLandmarks = 64;

// A run stops within its read-ahead of the last landmark, so a gap matters less the further back it lies.
void thin(std::vector<Landmark>& landmarks, size_t most) {
  while (landmarks.size() > std::max<size_t>(most, 1)) {
    const auto cost_of_removing = [&](size_t index) {
      const int64_t before = index == 0 ? 0 : landmarks[index - 1].position;
      const int64_t after = landmarks[index + 1].position;
      return static_cast<double>(after - before) /
             (static_cast<double>(landmarks.back().position - after) + 1);
    };
    size_t cheapest = 0;
    for (size_t index = 1; index + 1 < landmarks.size(); ++index) {
      if (cost_of_removing(index) < cost_of_removing(cheapest)) cheapest = index;
    }
    landmarks.erase(landmarks.begin() + static_cast<ptrdiff_t>(cheapest));
  }
}

}  // namespace

bool Trail::is_beyond(const Landmark& landmark) const {
  return landmarks_.empty() || std::tie(landmark.position, landmark.cursor) >
                                   std::tie(landmarks_.back().position, landmarks_.back().cursor);
}

void Trail::mark(Landmark landmark) {
  const std::lock_guard lock(mutex_);
  if (!is_beyond(landmark)) return;
  landmarks_.push_back(std::move(landmark));
  thin(landmarks_, kMostLandmarks);
}

void Trail::move_last(Landmark landmark) {
  const std::lock_guard lock(mutex_);
  if (!is_beyond(landmark)) return;
  if (!landmarks_.empty()) landmarks_.pop_back();
  landmarks_.push_back(std::move(landmark));
}

std::optional<Landmark> Trail::at_or_before(int64_t position) const {
  const std::lock_guard lock(mutex_);
  const auto after = std::partition_point(landmarks_.begin(), landmarks_.end(),
                                          [&](const Landmark& each) { return each.position <= position; });
  return after == landmarks_.begin() ? std::nullopt : std::optional(after[-1]);
}

std::vector<Landmark> Trail::landmarks(size_t most) const {
  const std::lock_guard lock(mutex_);
  std::vector<Landmark> kept = landmarks_;
  thin(kept, most);
  return kept;
}

}  // namespace headrace
