#pragma once

#include "runtime/resume/restriction.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {

// A stage that keeps some of its input's elements, in order.
class FilteringStream : public Stream {
 public:
  FilteringStream(StreamPtr input, SeekIndexPtr seek_index)
      : input_(std::move(input)), drops_(std::move(seek_index)) {}

  Selection restrict_to(const Selection& wanted) override;
  Chunk next(int64_t most) override;

 protected:
  // Pushes what is kept of `chunk`, whose first element is the input's at `position`.
  virtual void keep_from(const Chunk& chunk, int64_t position, ChunkQueue& kept) = 0;

  Stream& input() { return *input_; }

 private:
  StreamPtr input_;
  DropIndex drops_;
  ChunkQueue picked_;
  ChunkQueue kept_;
  int64_t surplus_ = 0;  // how many more elements it has dropped than kept
};

}  // namespace headrace
