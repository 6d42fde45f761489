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

HWY_INLINE Levels smaller(Levels a, Levels b) { return a < b ? a : b; }
HWY_INLINE Levels larger(Levels a, Levels b) { return a > b ? a : b; }

// Paeth picks whichever of the three is nearest to left + up - corner. With low and high for the first two in
// order, that is the corner if it lies in the middle third between them, and otherwise the one further from
// it.
HWY_INLINE Levels paeth(Levels left, Levels up, Levels corner) {
  const Levels low = smaller(left, up);
  const Levels high = larger(left, up);
  const Levels above_low = larger(corner, low) - low;
  const Levels below_high = larger(corner, high) - corner;
  const Levels near_high = below_high <= larger(above_low, below_high) - below_high ? low : corner;
  return above_low <= larger(above_low, below_high) - above_low ? high : near_high;
}

template <PngFilter kFilter, int kBytes>
void undo_by_pixel(const uint8_t* stored, const uint8_t* above, int pixels, uint8_t* out) {
  Levels left{};
  Levels corner{};
  for (; pixels > 0; --pixels, stored += kBytes, above += kBytes, out += kBytes) {
    const Levels up = levels_at(above);
    if constexpr (kFilter == PngFilter::Average) left = (left & up) + ((left ^ up) >> 1);
    if constexpr (kFilter == PngFilter::Paeth) left = paeth(left, up, corner);
    left += levels_at(stored);
    corner = up;
    // Four bytes are one store, and the next pixel overwrites the last.
    kBytes == 3 && pixels > 1 ? std::memcpy(out, &left, 4) : std::memcpy(out, &left, kBytes);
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
