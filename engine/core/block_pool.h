#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace headrace {

// Keeps large freed blocks for reuse, because a fresh 30 MB batch costs more in page faults than to fill.
// It never holds more than the most that was in use at once, plus a little.
class BlockPool {
 public:
  explicit BlockPool(int makers = 1) : idle_by_maker_(makers) {}
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // Blocks are 64-byte aligned, and this many bytes past their size may be read by vector loads.
  static constexpr size_t kPadding = 64;

  // If no idle block fits, those beyond `most_idle_bytes` are released first.
  std::byte* take(size_t size, int64_t most_idle_bytes = INT64_MAX);
  // `maker` is the account that took it.
  void give_back(std::byte* block, size_t size, int maker = 0);

  // A block counts as the size that it was last taken for, since pages past that may never have been touched.
  int64_t idle_bytes() const { return idle_bytes_.load(std::memory_order_relaxed); }
  int64_t idle_bytes_of(int maker) const { return idle_by_maker_[maker].load(std::memory_order_relaxed); }
  // Releases the oldest idle blocks until no more than this is left.
  void shrink_to(int64_t bytes);

 private:
  struct IdleBlock {
    std::byte* data;
    size_t size;
    int maker;
  };
  using IdleList = std::list<IdleBlock>;

  std::byte* take_idle(size_t size);
  IdleBlock take_outgrown(size_t capacity);
  IdleBlock remove_oldest(size_t capacity);

  std::mutex mutex_;
  IdleList idle_;  // oldest first
  std::map<size_t, std::deque<IdleList::iterator>> by_capacity_;
  // Blocks that serve a smaller request, with their real sizes.
  std::unordered_map<std::byte*, size_t> standing_in_;
  int64_t surplus_bytes_ = 0;  // the unused part of those blocks, counted as idle
  std::atomic<int64_t> idle_bytes_ = 0;
  std::vector<std::atomic<int64_t>> idle_by_maker_;
  int64_t used_bytes_ = 0;
  int64_t peak_used_bytes_ = 0;
};

}  // namespace headrace
