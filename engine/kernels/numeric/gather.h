#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headrace::numeric {

// Copies the items at some positions, which must all be in range, to lie end to end. It is planned once and
// may then be run from many starting points.
template <typename Position>
class Gather {
 public:
  // Position p is the `item` bytes at p * `stride`. `uses` is how many times it will be run.
  Gather(std::span<const Position> positions, int64_t stride, size_t item, int64_t uses = 1);

  void operator()(const std::byte* from, std::byte* to) const;

 private:
  // Positions that are taken together; in one copy, if they follow each other.
  struct Stretch {
    std::span<const Position> positions;
    bool is_contiguous;
  };

  void copy_each(std::span<const Position> positions, const std::byte* from, std::byte* to) const;

  std::span<const Position> positions_;
  int64_t stride_;
  size_t item_;
  std::vector<Stretch> stretches_;  // empty unless it is used often enough to look for them
};

extern template class Gather<uint8_t>;
extern template class Gather<int64_t>;

}  // namespace headrace::numeric
