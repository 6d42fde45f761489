#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/chunk.h"

namespace headrace {

// No reader asks for more elements at once than this.
inline constexpr int64_t kMaxChunkElements = 1 << 15;

// One pass over a node's output, read by one thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Between one and `most` elements, or an empty chunk at the end. It returns what is at hand rather than
  // wait to fill the chunk. A failed element is returned; only a failure of the whole pass is thrown.
  virtual Chunk next(int64_t most) = 0;

  // A stream that can hand out its elements in any order, none of which fails, says how many it has. A reader
  // may then use fetch() in place of next(), and so move positions instead of contents.
  virtual std::optional<int64_t> addressable_size() { return std::nullopt; }
  virtual Chunk fetch(std::span<const int64_t> /*positions*/) { return {}; }
};

using StreamPtr = std::unique_ptr<Stream>;

}  // namespace headrace
