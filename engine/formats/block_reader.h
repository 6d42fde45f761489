#pragma once

#include "core/data/bytes.h"
#include "io/reader.h"

namespace headrace {

// Looks ahead in a reader, and cuts pieces off the front without copying them.
class BlockReader {
 public:
  // `offset` is where in its file the reader stands.
  explicit BlockReader(std::unique_ptr<Reader> reader, int64_t offset = 0)
      : reader_(std::move(reader)), offset_(offset) {}

  // Reads until it holds `bytes`. Returns false if the file ends first or is damaged. The caller then uses up
  // the whole records held, and calls throw_if_damaged(). Memory grows as bytes arrive, so a corrupt length
  // cannot force a large allocation.
  bool fill(size_t bytes);
  void throw_if_damaged() const;
  bool damaged() const { return damage_ != nullptr; }

  // Valid until the next fill(). Like every piece, it has 64 readable bytes past its end.
  std::string_view held() const { return held_; }
  // The file offset of the first byte held.
  int64_t offset() const { return offset_; }

  Bytes take(size_t bytes);
  void drop(size_t bytes);

 private:
  void move_to_buffer_of(size_t bytes);

  std::unique_ptr<Reader> reader_;  // null once it has ended
  int64_t offset_;
  BufferPtr buffer_;
  std::string_view held_;
  std::exception_ptr damage_;
};

}  // namespace headrace
