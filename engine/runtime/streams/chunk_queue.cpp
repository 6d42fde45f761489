#include "runtime/streams/chunk_queue.h"

namespace headrace {

void ChunkQueue::push(Chunk chunk) {
  if (chunk.empty()) return;
  if (first_ * 2 >= chunks_.size()) {
    chunks_.erase(chunks_.begin(), chunks_.begin() + static_cast<ptrdiff_t>(first_));
    first_ = 0;
  }
  size_ += chunk.size;
  chunks_.push_back(std::move(chunk));
}

void ChunkQueue::push(std::vector<Chunk> chunks) {
  for (Chunk& chunk : chunks) push(std::move(chunk));
}

Chunk ChunkQueue::take(int64_t most) {
  if (empty()) return {};
  const int64_t count = std::min(most, front_size());
  size_ -= count;
  if (count < front_size()) return front().slice(std::exchange(taken_, taken_ + count), count);
  Chunk whole = std::exchange(chunks_[first_++], {});
  const int64_t first = std::exchange(taken_, 0);
  if (first == 0) return whole;
  return whole.slice(first, count);
}

}  // namespace headrace
