#pragma once

#include <vector>

#include "core/data/chunk.h"

namespace headrace {

// Chunks that are handed on in smaller pieces than they came in.
class ChunkQueue {
 public:
  void push(Chunk chunk);
  void push(std::vector<Chunk> chunks);

  bool empty() const { return size_ == 0; }
  int64_t size() const { return size_; }  // in elements

  const Chunk& front() const { return chunks_[first_]; }
  int64_t front_size() const { return front().size - taken_; }
  // Up to `most` elements, all from the front chunk; an empty chunk if there is none.
  Chunk take(int64_t most);

 private:
  std::vector<Chunk> chunks_;
  size_t first_ = 0;
  int64_t taken_ = 0;  // of the front chunk
  int64_t size_ = 0;
};

}  // namespace headrace
