#pragma once

#include <array>

#include "core/data/dtype.h"
#include "core/data/shape.h"

namespace headrace::numeric {

// By axis, in values. They may be negative (a flip) or 0 (a broadcast).
using Strides = std::array<int64_t, Shape::kMaxRank>;

Strides contiguous_strides(const Shape& shape);
// For reading a contiguous array as if it had the `wider` shape. The two have the same rank.
Strides broadcast_strides(const Shape& shape, const Shape& wider);

// Copies an array between two layouts: the one routine behind slicing, flipping, transposing, padding,
// joining and broadcasting. It is planned once and may then be run from many starting points.
class StridedCopy {
 public:
  StridedCopy(DType dtype, const Shape& sizes, const Strides& from, const Strides& to);

  void operator()(const std::byte* from, std::byte* to) const {
    if (!empty_) copy_axis(0, from, to);
  }

  struct Axis {
    int64_t size;
    int64_t from;  // strides in bytes
    int64_t to;
  };

 private:
  using Plane = void (*)(const Axis* axes, size_t item, const std::byte* from, std::byte* to);

  void copy_axis(int axis, const std::byte* from, std::byte* to) const;

  std::array<Axis, Shape::kMaxRank> axes_;
  int rank_ = 0;  // at least 2: the last two axes are the plane's
  size_t item_;   // the bytes that are contiguous on both sides
  Plane plane_;
  bool empty_;
};

// Sets `count` values to the one at `value`.
void fill(DType dtype, const std::byte* value, std::byte* to, int64_t count);

}  // namespace headrace::numeric
