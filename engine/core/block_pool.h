#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace headrace {

// Keeps large freed blocks for reuse, because a fresh 30 MB batch costs more in page faults than to fill.
// It never holds more than the most that was in use at once, plus a little.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // Blocks are 64-byte aligned, and this many bytes past their size may be read by vector loads.
  static constexpr size_t kPadding = 64;

  std::byte* take(size_t size);
  void give_back(std::byte* block, size_t size);

  size_t idle_bytes() const;

 private:
  struct IdleBlock {
    std::byte* data;
    size_t capacity;
  };
  using IdleList = std::list<IdleBlock>;

  void release_oldest();

  mutable std::mutex mutex_;
  IdleList idle_;  // oldest first
  std::unordered_map<size_t, std::vector<IdleList::iterator>> by_capacity_;
  size_t idle_bytes_ = 0;
  size_t used_bytes_ = 0;
  size_t peak_used_bytes_ = 0;
};

}  // namespace headrace
