#include "core/block_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace headrace {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kSmallestPooled = size_t{16} << 10;  // malloc is fast enough below this
constexpr size_t kSmallestDiscarded = size_t{256} << 10;
constexpr size_t kSmallestMapped = size_t{2} << 20;  // a huge page
constexpr int64_t kSlackBytes = 16 << 20;
constexpr size_t kMostOversize = 4;
// The limit on bytes wasted by serving small requests from larger blocks, which a cache may never return.
constexpr int64_t kMostSurplusBytes = 8 << 20;

// Eight size classes to each doubling, so that at most an eighth is wasted.
size_t capacity_for(size_t size) {
  size += BlockPool::kPadding;
  const size_t step = size < kSmallestPooled ? kAlignment : std::bit_floor(size) / 8;
  return (size + step - 1) / step * step;
}

std::byte* allocate(size_t capacity) {
  void* data = nullptr;
  if (capacity < kSmallestMapped) {
    data = std::aligned_alloc(kAlignment, capacity);
  } else if (void* mapped =
                 mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
             mapped != MAP_FAILED) {
    madvise(mapped, capacity, MADV_HUGEPAGE);
    data = mapped;
  }
  if (data == nullptr)
    fail("out of memory: cannot allocate {}.", format_bytes(static_cast<int64_t>(capacity)));
  return static_cast<std::byte*>(data);
}

// Returns a block's pages to the system. malloc would keep them in the allocating thread's arena, and using
// mmap for every such block could exceed the system's limit on mappings.
void discard_pages(std::byte* data, size_t capacity) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t lead = -reinterpret_cast<uintptr_t>(data) % page;
  madvise(data + lead, (capacity - lead) / page * page, MADV_DONTNEED);
}

void release(std::byte* data, size_t capacity) {
  if (capacity < kSmallestMapped) {
    if (capacity >= kSmallestDiscarded) discard_pages(data, capacity);
    std::free(data);
  } else {
    munmap(data, capacity);
  }
}

}  // namespace

BlockPool::~BlockPool() { shrink_to(0); }

std::byte* BlockPool::take(size_t size, int64_t most_idle_bytes) {
  const size_t capacity = capacity_for(size);
  if (capacity < kSmallestPooled) return allocate(capacity);

  std::unique_lock lock(mutex_);
  used_bytes_ += static_cast<int64_t>(size);
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes_);
  if (std::byte* block = take_idle(size)) return block;
  most_idle_bytes = std::min(most_idle_bytes, peak_used_bytes_ + kSlackBytes - used_bytes_);
  const IdleBlock outgrown = take_outgrown(capacity);
  lock.unlock();
  if (outgrown.data != nullptr) release(outgrown.data, capacity_for(outgrown.size));
  shrink_to(most_idle_bytes);
  return allocate(capacity);
}

// Photos come in too many sizes to keep a block of each, so a larger block may serve the request.
std::byte* BlockPool::take_idle(size_t size) {
  const size_t capacity = capacity_for(size);
  const auto nearest = by_capacity_.lower_bound(capacity);
  if (nearest == by_capacity_.end() || nearest->first > kMostOversize * capacity) return nullptr;
  const IdleBlock newest = *nearest->second.back();  // the likeliest to be in a CPU cache
  const auto surplus = static_cast<int64_t>(nearest->first == capacity ? 0 : newest.size - size);
  if (surplus_bytes_ + surplus > kMostSurplusBytes) return nullptr;
  if (surplus > 0) standing_in_[newest.data] = newest.size;
  surplus_bytes_ += surplus;
  idle_bytes_ -= static_cast<int64_t>(newest.size) - surplus;
  idle_by_maker_[newest.maker] -= static_cast<int64_t>(newest.size);
  idle_.erase(nearest->second.back());
  nearest->second.pop_back();
  if (nearest->second.empty()) by_capacity_.erase(nearest);
  return newest.data;
}

// Removes an idle block that is a little smaller than a new one, which can serve its requests too. Keeping
// both would pile up blocks as sizes grow.
BlockPool::IdleBlock BlockPool::take_outgrown(size_t capacity) {
  auto smaller = by_capacity_.lower_bound(capacity);
  if (smaller == by_capacity_.begin()) return {};
  const size_t its_capacity = (--smaller)->first;
  if (2 * its_capacity < capacity || capacity - its_capacity > kMostSurplusBytes / 2) return {};
  return remove_oldest(its_capacity);
}

BlockPool::IdleBlock BlockPool::remove_oldest(size_t capacity) {
  const auto alike = by_capacity_.find(capacity);
  const IdleBlock oldest = *alike->second.front();
  idle_.erase(alike->second.front());
  alike->second.pop_front();
  if (alike->second.empty()) by_capacity_.erase(alike);
  idle_bytes_ -= static_cast<int64_t>(oldest.size);
  idle_by_maker_[oldest.maker] -= static_cast<int64_t>(oldest.size);
  return oldest;
}

void BlockPool::give_back(std::byte* block, size_t size, int maker) {
  const size_t capacity = capacity_for(size);
  if (capacity < kSmallestPooled) return release(block, capacity);

  const std::lock_guard lock(mutex_);
  const auto larger = standing_in_.extract(block);
  const size_t own_size = larger ? larger.mapped() : size;
  by_capacity_[capacity_for(own_size)].push_back(idle_.insert(idle_.end(), {block, own_size, maker}));
  idle_by_maker_[maker] += static_cast<int64_t>(own_size);
  surplus_bytes_ -= static_cast<int64_t>(own_size - size);
  used_bytes_ -= static_cast<int64_t>(size);
  idle_bytes_ += static_cast<int64_t>(size);
}

void BlockPool::shrink_to(int64_t bytes) {
  while (idle_bytes() > std::max<int64_t>(bytes, 0)) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) return;
    const IdleBlock oldest = remove_oldest(capacity_for(idle_.front().size));
    lock.unlock();
    release(oldest.data, capacity_for(oldest.size));
  }
}

}  // namespace headrace
