#include "kernels/numeric/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "kernels/numeric/shuffled_copy.h"

namespace headrace::numeric {
namespace {

using Axis = StridedCopy::Axis;

// A constant size lets memcpy become one or two moves; 0 stands for any other.
template <size_t kItem>
void copy_plane(const Axis* axes, size_t item, const std::byte* from, std::byte* to) {
  const Axis outer = axes[0];
  const Axis inner = axes[1];
  for (int64_t row = 0; row < outer.size; ++row, from += outer.from, to += outer.to) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < inner.size; ++i) {
      std::memcpy(to + i * inner.to, from + i * inner.from, kItem == 0 ? item : kItem);
    }
  }
}

// Each row repeats one value, over 32 bytes or more. The last store overlaps the one before.
template <typename T>
void fill_plane(const Axis* axes, size_t /*item*/, const std::byte* from, std::byte* to) {
  const Axis outer = axes[0];
  const int64_t last = axes[1].size * static_cast<int64_t>(sizeof(T)) - 32;
  using Repeated [[gnu::vector_size(16)]] = T;
  for (int64_t row = 0; row < outer.size; ++row, from += outer.from, to += outer.to) {
    T value;
    std::memcpy(&value, from, sizeof(T));
    const Repeated repeated = Repeated{} + value;
    const auto store = [&](int64_t at) {
      std::memcpy(to + at, &repeated, 16);
      std::memcpy(to + at + 16, &repeated, 16);
    };
    for (int64_t at = 0; at < last; at += 32) store(at);
    store(last);
  }
}

auto choose_plane(size_t item, const Axis& inner) {
  const bool dense_target = inner.to == static_cast<int64_t>(item);
  const bool fills = dense_target && inner.from == 0 && inner.size * item >= 32;
  switch (item) {
    case 1:
      return fills ? fill_plane<uint8_t> : copy_plane<1>;
    case 2:
      return fills ? fill_plane<uint16_t> : copy_plane<2>;
    case 4:
      return fills ? fill_plane<uint32_t> : copy_plane<4>;
    case 8:
      return fills ? fill_plane<uint64_t> : copy_plane<8>;
    case 3:
      return copy_plane<3>;  // a pixel
    case 12:
      return copy_plane<12>;
    case 16:
      return copy_plane<16>;
    default:
      return copy_plane<0>;
  }
}

}  // namespace

Strides contiguous_strides(const Shape& shape) {
  Strides strides{};
  uint64_t stride = 1;  // may wrap, but only when another axis is empty
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= shape[axis];
  }
  return strides;
}

Strides broadcast_strides(const Shape& shape, const Shape& wider) {
  Strides strides = contiguous_strides(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != wider[axis]) strides[axis] = 0;
  }
  return strides;
}

StridedCopy::StridedCopy(DType dtype, const Shape& sizes, const Strides& from, const Strides& to)
    : item_(size_of(dtype)), empty_(sizes.count() == 0) {
  const auto width = static_cast<int64_t>(item_);
  for (int index = 0; index < sizes.rank() && !empty_; ++index) {
    if (sizes[index] == 1) continue;
    const Axis axis{sizes[index], from[index] * width, to[index] * width};
    Axis* before = rank_ > 0 ? &axes_[rank_ - 1] : nullptr;
    if (before != nullptr && before->from == axis.from * axis.size && before->to == axis.to * axis.size) {
      *before = {before->size * axis.size, axis.from, axis.to};
    } else {
      axes_[rank_++] = axis;
    }
  }
  if (rank_ > 0 && axes_[rank_ - 1].from == width && axes_[rank_ - 1].to == width) {
    item_ *= axes_[--rank_].size;
  }
  for (; rank_ < 2; ++rank_) {
    if (rank_ == 1) axes_[1] = axes_[0];
    axes_[0] = {1, 0, 0};
  }
  plane_ = find_shuffled_copy(item_, &axes_[rank_ - 2]);
  if (plane_ == nullptr) plane_ = choose_plane(item_, axes_[rank_ - 1]);
}

void StridedCopy::copy_axis(int axis, const std::byte* from, std::byte* to) const {
  if (axis == rank_ - 2) return plane_(&axes_[axis], item_, from, to);
  for (int64_t i = 0; i < axes_[axis].size; ++i) {
    copy_axis(axis + 1, from + i * axes_[axis].from, to + i * axes_[axis].to);
  }
}

void fill(DType dtype, const std::byte* value, std::byte* to, int64_t count) {
  if (count == 0) return;
  const size_t item = size_of(dtype);
  const Axis axes[] = {{1, 0, 0}, {count, 0, static_cast<int64_t>(item)}};
  choose_plane(item, axes[1])(axes, item, value, to);
}

}  // namespace headrace::numeric
