// Plain vector code, which the compiler builds once for each instruction set that Highway dispatches to.
#include "kernels/image/codecs/png_filters.h"

#include <cstring>

#define HWY_DISABLED_TARGETS (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/codecs/png_filters.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

// One pixel is in the first lanes. The others hold its neighbours, whose results are dropped.
using Levels [[gnu::vector_size(16)]] = uint8_t;

HWY_INLINE Levels levels_at(const uint8_t* at) {
  Levels levels;
  std::memcpy(&levels, at, sizeof levels);
  return levels;
}

// Each pixel waits for the one before, and 16-bit lanes make that wait shortest.
using Wide [[gnu::vector_size(16)]] = int16_t;

HWY_INLINE Wide widened(Levels levels) {
  return reinterpret_cast<Wide>(
      __builtin_shufflevector(levels, Levels{}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
}

// Paeth picks whichever of the three is nearest to left + up - corner. That is the corner if it lies in the
// middle third between the other two, and otherwise the one further from it.
HWY_INLINE Wide paeth(Wide left, Wide up, Wide corner) {
  const Wide mark = (corner * 3 - up) - left;
  const Wide low = left < up ? left : up;
  const Wide high = left > up ? left : up;
  return mark > low ? (high > mark ? corner : low) : high;
}

template <PngFilter kFilter, int kBytes>
void undo_by_pixel(const uint8_t* stored, const uint8_t* above, int pixels, uint8_t* out) {
  Wide left{};
  Wide corner{};
  for (; pixels > 0; --pixels, stored += kBytes, above += kBytes, out += kBytes) {
    const Wide up = widened(levels_at(above));
    if constexpr (kFilter == PngFilter::Average) left = (left + up) >> 1;
    if constexpr (kFilter == PngFilter::Paeth) left = paeth(left, up, corner);
    const Levels sum = reinterpret_cast<Levels>(left) + reinterpret_cast<Levels>(widened(levels_at(stored)));
    left = reinterpret_cast<Wide>(sum);
    corner = up;
    const auto pixel = __builtin_shufflevector(sum, sum, 0, 2, 4, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    // Four bytes are one store, and the next pixel overwrites the last.
    kBytes == 3 && pixels > 1 ? std::memcpy(out, &pixel, 4) : std::memcpy(out, &pixel, kBytes);
  }
}

template <int kBytes>
void undo(PngFilter filter, const uint8_t* stored, const uint8_t* above, int pixels, uint8_t* out) {
  const size_t bytes = static_cast<size_t>(pixels) * kBytes;
  size_t done = 0;
  switch (filter) {
    case PngFilter::None:
      return void(std::memcpy(out, stored, bytes));
    case PngFilter::Up:
      for (; done + sizeof(Levels) <= bytes; done += sizeof(Levels)) {
        const Levels sum = levels_at(stored + done) + levels_at(above + done);
        std::memcpy(out + done, &sum, sizeof sum);
      }
      for (; done < bytes; ++done) out[done] = stored[done] + above[done];
      return;
    case PngFilter::Sub:
      return undo_by_pixel<PngFilter::Sub, kBytes>(stored, above, pixels, out);
    case PngFilter::Average:
      return undo_by_pixel<PngFilter::Average, kBytes>(stored, above, pixels, out);
    case PngFilter::Paeth:
      return undo_by_pixel<PngFilter::Paeth, kBytes>(stored, above, pixels, out);
  }
}

}  // namespace

void undo_png_filter(PngFilter filter, const uint8_t* stored, const uint8_t* above, int pixels,
                     int pixel_bytes, uint8_t* out) {
  (pixel_bytes == 3   ? undo<3>
   : pixel_bytes == 4 ? undo<4>
   : pixel_bytes == 2 ? undo<2>
                      : undo<1>)(filter, stored, above, pixels, out);
}

}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(undo_png_filter);

void undo_png_filter(PngFilter filter, const uint8_t* stored, const uint8_t* above, int pixels,
                     int pixel_bytes, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(undo_png_filter)(filter, stored, above, pixels, pixel_bytes, out);
}

}  // namespace headrace::image
#endif
