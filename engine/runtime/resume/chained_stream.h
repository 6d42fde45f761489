#pragma once

#include "runtime/resume/seek_index.h"
#include "runtime/streams/stream.h"

namespace headrace {

// Several streams, one after another.
class ChainedStream : public Stream {
 public:
  explicit ChainedStream(SeekIndexPtr seek_index) : seek_index_(std::move(seek_index)) {}

  Chunk next(int64_t most) override;
  Selection restrict_to(const Selection& wanted) override;

 protected:
  // Returns null after the last part. `after_empty` says that the part before had no elements.
  virtual StreamPtr open_part(int64_t part, bool after_empty) = 0;

  int64_t seek(int64_t position) override;
  // Positions the stream at `position`, within the `part` that began at `part_began`. Returns `position`.
  int64_t start_at(int64_t part, int64_t part_began, int64_t position);

 private:
  void open_next_part();

  SeekIndexPtr seek_index_;
  Selection given_ = Selection::everything();
  std::map<int64_t, int64_t> reaches_;  // by part: how far it was known to go when this was restricted
  SelectionCursor cursor_;              // within the part
  StreamPtr input_;
  int64_t part_ = 0;
  int64_t part_began_ = 0;
  int64_t position_ = 0;
  bool after_empty_ = false;
};

}  // namespace headrace
