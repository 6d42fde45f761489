#pragma once

#include "runtime/stream.h"
#include "runtime/trail.h"

namespace headrace {

// Several streams, one after another.
class Chain : public Stream {
 public:
  explicit Chain(TrailPtr trail) : trail_(std::move(trail)) {}

  Chunk next(int64_t most) override;

 protected:
  // Null after the last. `after_empty` says that the part before it had no elements.
  virtual StreamPtr open_part(int64_t part, bool after_empty) = 0;

  int64_t seek(int64_t position) override;
  // For seek(): `part` begins at `part_began`, and reaches `position` at least. Returns that.
  int64_t start_at(int64_t part, int64_t part_began, int64_t position);

 private:
  TrailPtr trail_;
  StreamPtr input_;
  int64_t part_ = 0;
  int64_t part_began_ = 0;
  int64_t position_ = 0;
  bool after_empty_ = false;
};

}  // namespace headrace
