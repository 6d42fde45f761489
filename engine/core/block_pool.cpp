#include "core/block_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace headrace {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kSmallestPooled = size_t{16} << 10;  // malloc is good below this
constexpr size_t kSmallestMapped = size_t{2} << 20;   // a huge page
constexpr size_t kSlackBytes = size_t{16} << 20;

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

void release(std::byte* data, size_t capacity) {
  if (capacity < kSmallestMapped) {
    std::free(data);
  } else {
    munmap(data, capacity);
  }
}

}  // namespace

BlockPool::~BlockPool() {
  for (const IdleBlock& block : idle_) release(block.data, block.capacity);
}

std::byte* BlockPool::take(size_t size) {
  const size_t capacity = capacity_for(size);
  if (capacity < kSmallestPooled) return allocate(capacity);

  const std::lock_guard lock(mutex_);
  std::byte* data = nullptr;
  if (auto& fitting = by_capacity_[capacity]; !fitting.empty()) {
    data = fitting.back()->data;  // the newest is the likeliest to be in a CPU cache
    idle_.erase(fitting.back());
    fitting.pop_back();
    idle_bytes_ -= capacity;
  } else {
    data = allocate(capacity);
  }
  used_bytes_ += capacity;
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes_);
  while (used_bytes_ + idle_bytes_ > peak_used_bytes_ + kSlackBytes) release_oldest();
  return data;
}

void BlockPool::give_back(std::byte* block, size_t size) {
  const size_t capacity = capacity_for(size);
  if (capacity < kSmallestPooled) return release(block, capacity);

  const std::lock_guard lock(mutex_);
  by_capacity_[capacity].push_back(idle_.insert(idle_.end(), {block, capacity}));
  used_bytes_ -= capacity;
  idle_bytes_ += capacity;
}

size_t BlockPool::idle_bytes() const {
  const std::lock_guard lock(mutex_);
  return idle_bytes_;
}

void BlockPool::release_oldest() {
  const IdleBlock oldest = idle_.front();
  auto& same_size = by_capacity_[oldest.capacity];
  same_size.erase(same_size.begin());
  idle_.pop_front();
  idle_bytes_ -= oldest.capacity;
  release(oldest.data, oldest.capacity);
}

}  // namespace headrace
