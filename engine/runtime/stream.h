#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/chunk.h"
#include "runtime/selection.h"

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

  // Says, once and before the first next(), that only `wanted` will be used, as when a run resumes. Returns
  // what next() will go through: those, and any others that it cannot cheaply leave out. A failed element has
  // a position like any other. What an Opening opens always leaves out exactly the rest.
  virtual Selection narrow(const Selection& wanted) { return Selection::from(seek(wanted.first())); }

 protected:
  // The simple way to narrow: moves to `position` or somewhere before it, and says where. `position` may lie
  // past the end.
  virtual int64_t seek(int64_t /*position*/) { return 0; }
};

using StreamPtr = std::unique_ptr<Stream>;

}  // namespace headrace
