#include "runtime/resume/seek_index.h"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

namespace headrace {
namespace {

constexpr size_t kMostSeekPoints = 64;
constexpr size_t kMarksBetweenThinnings = 32;

// A run stops within its read-ahead of the last seek point, so a gap matters less the further back it lies.
void thin(std::vector<SeekPoint>& points, size_t most) {
  while (points.size() > std::max<size_t>(most, 1)) {
    std::vector<std::pair<double, size_t>> costs;  // the cost of removing each but the last
    for (size_t index = 0; index + 1 < points.size(); ++index) {
      const int64_t before = index == 0 ? 0 : points[index - 1].position;
      const int64_t after = points[index + 1].position;
      costs.emplace_back(
          static_cast<double>(after - before) / (static_cast<double>(points.back().position - after) + 1),
          index);
    }
    // Several go at once, but no two neighbours, as each one's cost counts on the other.
    const size_t surplus = std::min(points.size() - std::max<size_t>(most, 1), 1 + costs.size() / 3);
    std::ranges::nth_element(costs, costs.begin() + static_cast<ptrdiff_t>(surplus) - 1);
    std::vector<char> goes(points.size() + 1);
    for (const auto& [cost, index] : std::span(costs).first(surplus))
      goes[index] = static_cast<char>(goes[index + 1] == 0 && (index == 0 || goes[index - 1] == 0));
    size_t kept = 0;
    for (size_t index = 0; index < points.size(); ++index) {
      if (goes[index] == 0) std::swap(points[kept++], points[index]);
    }
    points.resize(kept);
  }
}

// A pass that has ended may still be ahead of the last element delivered.
constexpr size_t kEndedPassesKept = 64;
constexpr size_t kNumbersSaved = 2048;
constexpr size_t kMostParts = 8192;

}  // namespace

void PartNumbers::set(int64_t part, int64_t number) {
  if (part < first) return;
  if (part - end() >= static_cast<int64_t>(kMostParts)) *this = {.first = part};
  if (part >= end()) numbers.resize(part - first + 1, kUnknown);
  numbers[part - first] = number;
  keep_last(kMostParts);
}

int64_t PartNumbers::of(int64_t part) const {
  return part >= first && part < end() ? numbers[part - first] : kUnknown;
}

void PartNumbers::keep_last(size_t most) {
  for (; numbers.size() > most; ++first) numbers.pop_front();
}

void SeekIndex::note_part(int64_t part, int64_t number) {
  const std::lock_guard lock(mutex_);
  parts_.set(part, number);
}

PartNumbers SeekIndex::parts() const {
  const std::lock_guard lock(mutex_);
  return parts_;
}

bool SeekIndex::is_beyond(const SeekPoint& point) const {
  return points_.empty() ||
         std::tie(point.position, point.cursor) > std::tie(points_.back().position, points_.back().cursor);
}

void SeekIndex::mark(SeekPoint point) {
  const std::lock_guard lock(mutex_);
  if (!is_beyond(point)) return;
  points_.push_back(std::move(point));
  if (points_.size() > kMostSeekPoints + kMarksBetweenThinnings) thin(points_, kMostSeekPoints);
}

void SeekIndex::move_last(SeekPoint point) {
  const std::lock_guard lock(mutex_);
  if (!is_beyond(point)) return;
  if (!points_.empty()) points_.pop_back();
  points_.push_back(std::move(point));
}

std::optional<SeekPoint> SeekIndex::at_or_before(int64_t position) const {
  const std::lock_guard lock(mutex_);
  const auto after = std::partition_point(points_.begin(), points_.end(),
                                          [&](const SeekPoint& each) { return each.position <= position; });
  return after == points_.begin() ? std::nullopt : std::optional(after[-1]);
}

std::vector<SeekPoint> SeekIndex::points(size_t most) const {
  const std::lock_guard lock(mutex_);
  std::vector<SeekPoint> kept = points_;
  thin(kept, most);
  return kept;
}

SeekIndexPtr SeekIndexStore::open(uint64_t key, bool in_branch) {
  const std::lock_guard lock(mutex_);
  // An epoch reopens the passes that it continues. Those must not be forgotten first.
  if (seek_indexes_.size() >= forget_at_ && !seek_indexes_.contains(key)) forget_old_passes();
  SeekIndexPtr& seek_index = seek_indexes_[key];
  if (!seek_index) {
    seek_index = std::make_shared<SeekIndex>();
    oldest_first_.push_back(key);
  }
  if (!in_branch) outer_.insert(key);
  return seek_index;
}

void SeekIndexStore::forget_old_passes() {
  std::deque<uint64_t> kept;
  std::array<size_t, 2> ended{};  // branches end far more often, and must not push the others out
  for (auto key = oldest_first_.rbegin(); key != oldest_first_.rend(); ++key) {
    if (seek_indexes_[*key].use_count() > 1 || ++ended[outer_.count(*key)] <= kEndedPassesKept) {
      kept.push_front(*key);
    } else {
      seek_indexes_.erase(*key);
      outer_.erase(*key);
    }
  }
  oldest_first_ = std::move(kept);
  forget_at_ = seek_indexes_.size() * 5 / 4 + kEndedPassesKept;
}

void SeekIndexStore::restart(const SavedSeekIndexes& seek_indexes) {
  const std::lock_guard lock(mutex_);
  seek_indexes_.clear();
  outer_.clear();
  oldest_first_.clear();
  for (const auto& [key, saved] : seek_indexes) {
    seek_indexes_[key] = std::make_shared<SeekIndex>(saved);
    if (!saved.parts.numbers.empty()) outer_.insert(key);
    oldest_first_.push_back(key);
  }
  forget_at_ = seek_indexes_.size() * 2 + kEndedPassesKept;
}

SavedSeekIndexes SeekIndexStore::save() const {
  const std::lock_guard lock(mutex_);
  SavedSeekIndexes saved;
  // Branches are many and short, so they share an allowance of their own.
  std::array<size_t, 2> sharers{};
  for (const auto& [key, seek_index] : seek_indexes_) {
    auto last = seek_index->points(1);
    if (last.empty()) continue;
    saved[key].points = std::move(last);
    ++sharers[outer_.count(key)];
  }
  size_t parts_left = 2 * kMostParts;
  for (size_t age = oldest_first_.size(); age-- > 0;) {
    const uint64_t key = oldest_first_[age];
    const auto found = saved.find(key);
    if (found == saved.end()) continue;
    auto& [points, parts] = found->second;
    const SeekIndex& seek_index = *seek_indexes_.at(key);
    const size_t numbers_each = 1 + points.front().cursor.size();
    points =
        seek_index.points(std::max<size_t>(3, kNumbersSaved / sharers[outer_.count(key)] / numbers_each));
    if (!outer_.contains(key)) continue;
    (parts = seek_index.parts()).keep_last(parts_left);
    parts_left -= parts.numbers.size();
  }
  return saved;
}

}  // namespace headrace
