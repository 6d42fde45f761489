#pragma once

#include <vector>

#include "core/data/chunk.h"

namespace headrace {

// Builds one chunk from elements of others, which must stay alive until take().
class RowPicker {
 public:
  static constexpr size_t kLargestCopiedRow = 128 << 10;

  bool empty() const { return picks_.empty(); }
  int64_t size() const { return static_cast<int64_t>(picks_.size()); }

  // Whether an element of `chunk` can join those picked so far: a failure or another signature cannot.
  bool accepts(const Chunk& chunk) const;
  void add(const Chunk& chunk, int64_t row) { picks_.push_back({&chunk, row}); }

  // Small values are copied into dense or ragged columns; large ones are shared.
  Chunk take();

 private:
  struct Pick {
    const Chunk* chunk;
    int64_t row;
    uint32_t source = 0;  // the chunk's place in sources_
  };

  void index_sources();
  Column gather(size_t field);
  Column gather_uneven(size_t field) const;

  std::vector<Pick> picks_;
  std::vector<const Chunk*> sources_;
  std::vector<const std::byte*> starts_;  // of one column in each source
};

}  // namespace headrace
