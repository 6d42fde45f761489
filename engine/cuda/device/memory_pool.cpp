#include "cuda/device/memory_pool.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "core/text.h"

namespace headrace::cuda {
namespace {

// The host gets ahead of the GPU by this many blocks of one size, and no further.
constexpr int kMostInFlight = 2;
constexpr size_t kSmallestBlock = 4096;
constexpr int64_t kSlackBytes = 64 << 20;

// Batches of photos differ in size, so a block is made a little large, and serves smaller requests too.
size_t capacity_for(size_t size) {
  size = std::max(size, kSmallestBlock);
  const size_t step = std::bit_floor(size) / 4;
  return (size + step - 1) / step * step;
}

bool suits(const MemoryPool::Block& block, size_t size) {
  return block.capacity >= size && block.capacity <= 2 * capacity_for(size);
}

bool is_free(const MemoryPool::Block& block) {
  return std::ranges::all_of(block.in_use_until, &Event::passed);
}

}  // namespace

MemoryPool::~MemoryPool() { free_idle_beyond(0); }

MemoryPool::Block MemoryPool::take(size_t size) {
  std::optional<Block> block = take_idle(size);
  if (!block) return allocate(size);
  try {
    for (const EventPtr& event : block->in_use_until) event->wait();
    if (block->read_on_any_stream) context_.driver().check(wait_for_unknown_streams(), "finish its work");
  } catch (...) {
    give_back(std::move(*block));
    throw;
  }
  return {block->data, block->capacity};
}

CUresult MemoryPool::wait_for_unknown_streams() {
  const Context::Use use(context_);
  return context_.driver().wait_for_context();
}

std::optional<MemoryPool::Block> MemoryPool::take_idle(size_t size) {
  const std::lock_guard lock(mutex_);
  auto chosen = idle_.end();
  int busy = 0;
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (!suits(*block, size)) continue;
    if (is_free(*block)) {
      chosen = block;
      busy = 0;
      break;
    }
    if (busy++ == 0) chosen = block;
  }
  if (chosen == idle_.end() || (busy > 0 && busy < kMostInFlight)) return std::nullopt;
  Block block = std::move(*chosen);
  idle_.erase(chosen);
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes_ += static_cast<int64_t>(block.capacity));
  return block;
}

MemoryPool::Block MemoryPool::allocate(size_t size) {
  Block block{.capacity = capacity_for(size)};
  CUresult result = try_to_allocate(block);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    free_idle_beyond(0);
    result = try_to_allocate(block);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) fail_for_lack_of(size);
  context_.driver().check(result, "allocate memory");
  bytes_ += static_cast<int64_t>(block.capacity);

  std::unique_lock lock(mutex_);
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes_ += static_cast<int64_t>(block.capacity));
  // This leaves room for the blocks in flight and for a few sizes. Blocks beyond it have sizes that are no
  // longer requested.
  const int64_t most = 4 * peak_used_bytes_ + kSlackBytes;
  lock.unlock();
  free_idle_beyond(most);
  return block;
}

CUresult MemoryPool::try_to_allocate(Block& block) {
  const Context::Use use(context_);
  if (kind_ == MemoryKind::Pinned)
    return context_.driver().allocate_pinned(reinterpret_cast<void**>(&block.data), block.capacity, 0);
  CUdeviceptr address = 0;
  const CUresult result = context_.driver().allocate(&address, block.capacity);
  block.data = std::bit_cast<std::byte*>(address);
  return result;
}

void MemoryPool::give_back(Block block) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= static_cast<int64_t>(block.capacity);
  idle_.push_back(std::move(block));
}

void MemoryPool::free_idle_beyond(int64_t bytes) {
  const Context::Use use(context_);
  while (bytes_ > bytes) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) return;
    const Block block = std::move(idle_.front());
    idle_.pop_front();
    lock.unlock();
    for (const EventPtr& event : block.in_use_until) event->wait_regardless();
    if (block.read_on_any_stream) wait_for_unknown_streams();
    if (kind_ == MemoryKind::Pinned) {
      context_.driver().free_pinned(block.data);
    } else {
      context_.driver().free(std::bit_cast<CUdeviceptr>(block.data));
    }
    bytes_ -= static_cast<int64_t>(block.capacity);
  }
}

void MemoryPool::fail_for_lack_of(size_t size) const {
  const std::string wanted = format_bytes(static_cast<int64_t>(size));
  if (kind_ == MemoryKind::Pinned) {
    fail(
        "out of pinned memory: {} more cannot be locked for copies to the GPU, beside the {} that already "
        "are. Lower batch_size, or use device: cpu.",
        wanted, format_bytes(bytes_));
  }
  const Context::Use use(context_);
  size_t free = 0;
  size_t total = 0;
  context_.driver().memory_info(&free, &total);
  fail(
      "the GPU is out of memory: {} more is needed, and the {} has {} free of {}, with {} held by Headrace. "
      "Lower batch_size, prefetch's buffer_size or --memory-budget, or use device: cpu.",
      wanted, context_.info().name, format_bytes(static_cast<int64_t>(free)),
      format_bytes(static_cast<int64_t>(total)), format_bytes(bytes_));
}

}  // namespace headrace::cuda
