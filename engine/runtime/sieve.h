#pragma once

#include "runtime/chunk_queue.h"
#include "runtime/narrowing.h"

namespace headrace {

// A stage that keeps some of its input's elements, in order.
class Sieve : public Stream {
 public:
  Sieve(StreamPtr input, TrailPtr trail) : input_(std::move(input)), drops_(std::move(trail)) {}

  Selection narrow(const Selection& wanted) override;
  Chunk next(int64_t most) override;

 protected:
  // Pushes what is kept of `chunk`, whose first element is the input's at `position`.
  virtual void sift(const Chunk& chunk, int64_t position, ChunkQueue& kept) = 0;
  // How many to ask for when the reader wants `most`.
  virtual int64_t appetite(int64_t most) const { return most; }

  Stream& input() { return *input_; }

 private:
  StreamPtr input_;
  DropTrail drops_;
  ChunkQueue kept_;
};

}  // namespace headrace
