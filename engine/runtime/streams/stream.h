#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "core/data/chunk.h"
#include "runtime/streams/selection.h"

namespace headrace {

// No reader asks for more elements at once than this.
inline constexpr int64_t kMaxChunkElements = 1 << 15;

// A pass's elements by position, none of which fails. With it a reader can move positions instead of
// contents.
struct RandomAccess {
  int64_t size = 0;
  std::function<Chunk(std::span<const int64_t> positions)> fetch;
  // Set where elements are costly to make. As fetch, but only the origins and the `wanted` fields are right.
  std::function<Chunk(std::span<const int64_t> positions, const std::set<std::string>& wanted)> glance;

  // Visits all the elements in order, a chunk at a time, with the position of its first.
  void scan(const std::set<std::string>& wanted,
            const std::function<void(const Chunk&, int64_t)>& visit) const;

  // `count` of these elements, of which the one at p is at `source_of(p)` here.
  template <typename SourceOf>
  RandomAccess remapped(int64_t count, const SourceOf& source_of) const {
    const auto moved = [source_of](std::span<const int64_t> positions) {
      std::vector<int64_t> sources(positions.begin(), positions.end());
      for (int64_t& position : sources) position = source_of(position);
      return sources;
    };
    RandomAccess access{count, [fetch = fetch, moved](auto positions) { return fetch(moved(positions)); }};
    if (glance)
      access.glance = [glance = glance, moved](auto positions, const auto& wanted) {
        return glance(moved(positions), wanted);
      };
    return access;
  }
};

// One pass over a node's output, read by one thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Returns between one and `most` elements, or an empty chunk at the end. It returns what is ready and does
  // not wait to fill the chunk. A failed element is returned; only a failure of the whole pass is thrown.
  virtual Chunk next(int64_t most) = 0;

  // For use in place of next(), as long as the stream lives. NodeFacts::access says beforehand if there is
  // any.
  virtual std::optional<RandomAccess> random_access() { return std::nullopt; }

  // Tells the stream that only the `wanted` positions will be used, as when a run resumes. Call it at most
  // once, before the first next(). It returns the positions that next() will give: those, and any others that
  // it cannot cheaply leave out. A failed element has a position like any other. A stream that a
  // StreamContext opens always gives exactly the wanted ones.
  virtual Selection restrict_to(const Selection& wanted) { return Selection::from(seek(wanted.first())); }

 protected:
  // A simpler alternative to restrict_to(): moves to `position` or to somewhere before it, and returns where.
  // `position` may lie past the end.
  virtual int64_t seek(int64_t /*position*/) { return 0; }
};

using StreamPtr = std::unique_ptr<Stream>;

}  // namespace headrace
