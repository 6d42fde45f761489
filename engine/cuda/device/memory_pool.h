#pragma once

#include <list>

#include "cuda/device/context.h"

namespace headrace::cuda {

enum class MemoryKind : uint8_t { Device, Pinned };

// Keeps the driver's blocks for reuse, since allocating is slow and freeing stops the whole GPU. A block may
// come back while the GPU still uses it, and is not handed out again before that is over. Thread-safe.
class MemoryPool {
 public:
  struct Block {
    std::byte* data = nullptr;
    size_t capacity = 0;
    std::vector<EventPtr> in_use_until;
    bool read_on_any_stream = false;  // so only the end of all the work that is queued frees it
  };

  MemoryPool(Context& context, MemoryKind kind) : context_(context), kind_(kind) {}
  ~MemoryPool();

  // It waits for the GPU rather than run far ahead of it. Throws Error when out of memory, and Cancelled.
  Block take(size_t size);
  void give_back(Block block);

  // Counts both idle blocks and those in use.
  int64_t bytes() const { return bytes_; }

 private:
  std::optional<Block> take_idle(size_t size);
  CUresult wait_for_unknown_streams();
  Block allocate(size_t size);
  CUresult try_to_allocate(Block& block);
  void free_idle_beyond(int64_t bytes);
  [[noreturn]] void fail_for_lack_of(size_t size) const;

  Context& context_;
  const MemoryKind kind_;
  std::atomic<int64_t> bytes_ = 0;

  std::mutex mutex_;
  std::list<Block> idle_;  // oldest first
  int64_t used_bytes_ = 0;
  int64_t peak_used_bytes_ = 0;
};

}  // namespace headrace::cuda
