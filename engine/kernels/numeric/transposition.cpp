#include "kernels/numeric/transposition.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/transposition.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Axis = StridedCopy::Axis;

// Narrower ones gain nothing from tiles or vectors.
constexpr int64_t kTile = 32;

// It works in tiles, so that each cache line of the source is fully used while it is still cached.
template <typename T>
void transpose_in_tiles(const Axis* axes, size_t /*item*/, const std::byte* from, std::byte* to) {
  const Axis outer = axes[0];
  const Axis inner = axes[1];
  for (int64_t top = 0; top < outer.size; top += kTile) {
    for (int64_t left = 0; left < inner.size; left += kTile) {
      const int64_t right = std::min(left + kTile, inner.size);
      for (int64_t row = top; row < std::min(top + kTile, outer.size); ++row) {
        for (int64_t i = left; i < right; ++i)
          std::memcpy(to + row * outer.to + i * sizeof(T), from + row * sizeof(T) + i * inner.from,
                      sizeof(T));
      }
    }
  }
}

// In both directions, the last vector overlaps the one before.
template <typename T>
void split_colours(const Axis* axes, size_t /*item*/, const std::byte* from, std::byte* to) {
  const hn::CappedTag<T, kTile> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t pixels = axes[1].size;
  const int64_t plane = axes[0].to / static_cast<int64_t>(sizeof(T));
  for (int64_t next = 0; next < pixels; next += lanes) {
    const int64_t pixel = std::min(next, pixels - lanes);
    auto red = hn::Zero(tag);
    auto green = red;
    auto blue = red;
    hn::LoadInterleaved3(tag, reinterpret_cast<const T*>(from) + 3 * pixel, red, green, blue);
    T* out = reinterpret_cast<T*>(to) + pixel;
    hn::StoreU(red, tag, out);
    hn::StoreU(green, tag, out + plane);
    hn::StoreU(blue, tag, out + 2 * plane);
  }
}

template <typename T>
void join_colours(const Axis* axes, size_t /*item*/, const std::byte* from, std::byte* to) {
  const hn::CappedTag<T, kTile> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t pixels = axes[0].size;
  const int64_t plane = axes[1].from / static_cast<int64_t>(sizeof(T));
  for (int64_t next = 0; next < pixels; next += lanes) {
    const int64_t pixel = std::min(next, pixels - lanes);
    const T* in = reinterpret_cast<const T*>(from) + pixel;
    hn::StoreInterleaved3(hn::LoadU(tag, in), hn::LoadU(tag, in + plane), hn::LoadU(tag, in + 2 * plane), tag,
                          reinterpret_cast<T*>(to) + 3 * pixel);
  }
}

template <typename T>
PlaneCopy transposition_of(const Axis& outer, const Axis& inner) {
  constexpr int64_t kPixel = 3 * sizeof(T);
  if (outer.size == 3 && inner.from == kPixel && inner.size >= kTile) return split_colours<T>;
  if (inner.size == 3 && outer.to == kPixel && outer.size >= kTile) return join_colours<T>;
  return inner.size > kTile ? transpose_in_tiles<T> : nullptr;
}

}  // namespace

PlaneCopy transposition(size_t item, const Axis* axes) {
  if (item == 1) return transposition_of<uint8_t>(axes[0], axes[1]);
  if (item == 2) return transposition_of<uint16_t>(axes[0], axes[1]);
  if (item == 4) return transposition_of<uint32_t>(axes[0], axes[1]);
  return item == 8 && axes[1].size > kTile ? transpose_in_tiles<uint64_t> : nullptr;
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(transposition);

PlaneCopy find_transposition(size_t item, const StridedCopy::Axis* axes) {
  const auto step = static_cast<int64_t>(item);
  // A source stride of 0 is a broadcast, not a transposition.
  if (axes[0].from != step || axes[1].to != step || axes[1].from == 0) return nullptr;
  return HWY_DYNAMIC_DISPATCH(transposition)(item, axes);
}

}  // namespace headrace::numeric
#endif
