#include "runtime/trail.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace headrace {
namespace {

constexpr size_t kMostLandmarks = 64;
constexpr size_t kMarksBetweenThinnings = 32;

// A run stops within its read-ahead of the last landmark, so a gap matters less the further back it lies.
void thin(std::vector<Landmark>& landmarks, size_t most) {
  while (landmarks.size() > std::max<size_t>(most, 1)) {
    std::vector<std::pair<double, size_t>> costs;  // of removing each but the last
    for (size_t index = 0; index + 1 < landmarks.size(); ++index) {
      const int64_t before = index == 0 ? 0 : landmarks[index - 1].position;
      const int64_t after = landmarks[index + 1].position;
      costs.emplace_back(
          static_cast<double>(after - before) / (static_cast<double>(landmarks.back().position - after) + 1),
          index);
    }
    // Several go at once, but no two neighbours, as each one's cost counts on the other.
    const size_t surplus = std::min(landmarks.size() - std::max<size_t>(most, 1), 1 + costs.size() / 3);
    std::ranges::nth_element(costs, costs.begin() + static_cast<ptrdiff_t>(surplus) - 1);
    std::vector<char> goes(landmarks.size() + 1);
    for (const auto& [cost, index] : std::span(costs).first(surplus))
      goes[index] = static_cast<char>(goes[index + 1] == 0 && (index == 0 || goes[index - 1] == 0));
    size_t kept = 0;
    for (size_t index = 0; index < landmarks.size(); ++index) {
      if (goes[index] == 0) std::swap(landmarks[kept++], landmarks[index]);
    }
    landmarks.resize(kept);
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
  if (landmarks_.size() > kMostLandmarks + kMarksBetweenThinnings) thin(landmarks_, kMostLandmarks);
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
