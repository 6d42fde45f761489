#include "kernels/image/pixels/color_kernels.h"

#include <cstring>

#define HWY_DISABLED_TARGETS \
  (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/pixels/color_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The compiler's own vectors, which take C++'s operators.
constexpr size_t kWidth = HWY_MAX_BYTES > 16 ? 8 : 4;
using Ints [[gnu::vector_size(4 * kWidth)]] = int32_t;
using Floats [[gnu::vector_size(4 * kWidth)]] = float;
using Doubles [[gnu::vector_size(8 * kWidth)]] = double;

HWY_INLINE Floats floats(Ints values) { return __builtin_convertvector(values, Floats); }
HWY_INLINE Ints whole(Floats values) { return __builtin_convertvector(values, Ints); }
template <typename Vector>
HWY_INLINE Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}
template <typename Vector>
HWY_INLINE Vector smaller(Vector a, Vector b) {
  return a < b ? a : b;
}

// Each lane holds four levels, which take their turns.
HWY_INLINE void blend_some(const uint8_t* base, float factor, size_t count, uint8_t* levels) {
  Ints from{};
  Ints to{};
  std::memcpy(&from, base, count);
  std::memcpy(&to, levels, count);
  Ints blended{};
#pragma GCC unroll 4
  for (int shift = 0; shift < 32; shift += 8) {
    const Floats start = floats(from >> shift & 255);
    const Floats value = start + factor * (floats(to >> shift & 255) - start);
    blended |= larger(whole(smaller(value, Floats{} + 255)), Ints{}) << shift;
  }
  std::memcpy(levels, &blended, count);
}

void blend_row(const uint8_t* base, float factor, size_t count, uint8_t* levels) {
  size_t i = 0;
  for (; i + sizeof(Ints) <= count; i += sizeof(Ints)) blend_some(base + i, factor, sizeof(Ints), levels + i);
  if (i < count) blend_some(base + i, factor, count - i, levels + i);
}

// A pixel to each lane, with red in its low byte.
struct Pixels {
  Ints red() const { return words & 255; }
  Ints green() const { return words >> 8 & 255; }
  Ints blue() const { return words >> 16 & 255; }
  void set_colours(Ints red, Ints green, Ints blue) {
    words = (words & ~0xffffff) | red | green << 8 | blue << 16;
  }

  Ints words;
};

using FourPixels [[gnu::vector_size(16)]] = uint8_t;

// It reads into the row's slack.
template <int kChannels>
HWY_INLINE Pixels load_pixels(const uint8_t* from) {
  using Four [[gnu::vector_size(16)]] = int32_t;
  const auto four = [&](size_t first) HWY_ATTR {
    FourPixels bytes;
    std::memcpy(&bytes, from + first * kChannels, sizeof bytes);
    if (kChannels == 3)
      bytes = __builtin_shufflevector(bytes, bytes, 0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0);
    return reinterpret_cast<Four>(bytes);
  };
#if HWY_MAX_BYTES > 16
  return {__builtin_shufflevector(four(0), four(4), 0, 1, 2, 3, 4, 5, 6, 7)};
#else
  return {four(0)};
#endif
}

template <int kChannels>
HWY_INLINE void store_pixels(Pixels pixels, size_t count, uint8_t* to) {
  FourPixels parts[kWidth / 4];
  std::memcpy(parts, &pixels, sizeof parts);
#pragma GCC unroll 2
  for (size_t first = 0; first < kWidth; first += 4) {
    FourPixels bytes = parts[first / 4];
    if (kChannels == 3)
      bytes = __builtin_shufflevector(bytes, bytes, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    if (count >= first + 4) {
      std::memcpy(to + first * kChannels, &bytes, size_t{4} * kChannels);
    } else if (count > first) {
      const FourPixels last = bytes;
      std::memcpy(to + first * kChannels, &last, (count - first) * kChannels);
    }
  }
}

template <int kChannels>
int64_t grey_row_of(const uint8_t* row, size_t count, uint8_t* out) {
  Ints lanes{};
  for (size_t lane = 0; lane < kWidth; ++lane) lanes[lane] = static_cast<int>(lane);
  Ints totals{};  // a row's worth fits, as a side is at most a million
  for (size_t i = 0; i < count; i += kWidth) {
    Pixels pixels = load_pixels<kChannels>(row + i * kChannels);
    const Ints lumas = (pixels.red() * kLumaWeights[0] + pixels.green() * kLumaWeights[1] +
                        pixels.blue() * kLumaWeights[2] + 0x8000) >>
                       16;
    totals += lumas & (lanes < static_cast<int>(count - i));
    pixels.set_colours(lumas, lumas, lumas);
    store_pixels<kChannels>(pixels, count - i, out + i * kChannels);
  }
  int64_t total = 0;
  for (size_t lane = 0; lane < kWidth; ++lane) total += totals[lane];
  return total;
}

int64_t grey_row(const uint8_t* row, size_t pixels, int channels, uint8_t* out) {
  return (channels == 3 ? grey_row_of<3> : grey_row_of<4>)(row, pixels, out);
}

void smooth_row(const uint8_t* const (&rows)[3], size_t count, int channels, uint8_t* out) {
  constexpr int kWeights = 13;
  size_t i = 0;
  const auto run = [&](auto words) HWY_ATTR {
    const hn::Rebind<uint8_t, decltype(words)> levels;
    const auto load = [&](const uint8_t* from)
                          HWY_ATTR { return hn::PromoteTo(words, hn::LoadU(levels, from)); };
    const auto three = [&](const uint8_t* middle) HWY_ATTR {
      return hn::Add(load(middle), hn::Add(load(middle - channels), load(middle + channels)));
    };
    const auto [above, own, below] = rows;
    for (; i + hn::Lanes(words) <= count; i += hn::Lanes(words)) {
      const auto rest = hn::Add(hn::ShiftLeft<2>(load(own + i)), hn::Set(words, kWeights / 2));
      const auto sum = hn::Add(hn::Add(three(above + i), three(below + i)), hn::Add(three(own + i), rest));
      // This is an exact division for sums as small as these.
      const auto mean = hn::MulHigh(sum, hn::Set(words, 65536 / kWeights + 1));
      hn::StoreU(hn::DemoteTo(levels, mean), levels, out + i);
    }
  };
  run(hn::ScalableTag<int16_t>());
  run(hn::CappedTag<int16_t, 1>());
}

void edit_bits_row(uint8_t kept, uint8_t toggled, uint8_t threshold, size_t count, int channels,
                   uint8_t* levels) {
  const hn::ScalableTag<uint8_t> bytes;
  size_t i = 0;
  for (; channels != 4 && i + hn::Lanes(bytes) <= count; i += hn::Lanes(bytes)) {
    const auto before = hn::LoadU(bytes, levels + i);
    const auto toggles =
        hn::IfThenZeroElse(hn::Lt(before, hn::Set(bytes, threshold)), hn::Set(bytes, toggled));
    hn::StoreU(hn::Xor(hn::And(before, hn::Set(bytes, kept)), toggles), bytes, levels + i);
  }
  for (; i < count; ++i) {
    if (channels != 4 || i % 4 != 3) levels[i] = (levels[i] & kept) ^ (levels[i] < threshold ? 0 : toggled);
  }
}

// Hue and saturation are cut to 8 bits on the way, as in Pillow's HSV mode. One step of hue is up to six
// levels of colour, so agreeing with it takes the same precision at each step.
HWY_INLINE Floats sixths_of_a_turn(Pixels pixels) {
  const Ints red = pixels.red();
  const Ints green = pixels.green();
  const Ints blue = pixels.blue();
  const Ints value = larger(larger(red, green), blue);
  const Floats range = floats(larger(value - smaller(smaller(red, green), blue), Ints{} + 1));
  // The two other channels, in the wheel's order after the highest.
  const Ints next = red == value ? green : green == value ? blue : red;
  const Ints last = red == value ? blue : green == value ? red : green;
  const Ints start = red == value ? 0 : green == value ? Ints{} + 2 : 4;
  return __builtin_convertvector(__builtin_convertvector(start, Doubles) +
                                     __builtin_convertvector(floats(value - last) / range, Doubles) -
                                     __builtin_convertvector(floats(value - next) / range, Doubles),
                                 Floats);
}

HWY_INLINE Ints hues_of(Floats sixths) {
  const Doubles whole_turn = __builtin_convertvector(-(sixths < 0), Doubles);
  const Floats turns =
      __builtin_convertvector(__builtin_convertvector(sixths, Doubles) * (1.0 / 6) + whole_turn, Floats);
  return __builtin_convertvector(__builtin_convertvector(turns, Doubles) * 255, Ints);
}

HWY_INLINE void set_hues(Ints hue, Pixels& pixels) {
  const Ints value = larger(larger(pixels.red(), pixels.green()), pixels.blue());
  const Ints chroma = value - smaller(smaller(pixels.red(), pixels.green()), pixels.blue());
  const Floats ratio = floats(chroma) / floats(larger(value, Ints{} + 1));
  const Floats saturation =
      floats(__builtin_convertvector(__builtin_convertvector(ratio, Doubles) * 255, Ints));
  // These are whole numbers below 2^24, so floats give what integers would.
  const auto level = [&](Ints share) HWY_ATTR {
    return whole((floats(value) * (65025 - saturation * floats(share)) + 32512) / 65025);
  };
  const Ints sector = hue * (6 * 0x8081) >> 23;  // divides by 255
  const Ints within = hue * 6 - sector * 255;
  const Ints moving = level((sector & 1) != 0 ? within : 255 - within);
  const Ints lowest = level(Ints{} + 255);
  // Around the wheel red is full, falling, lowest twice, rising and full; green and blue lag behind it.
  const auto is_in = [&](int one, int other) HWY_ATTR { return (sector == one) | (sector == other); };
  const Ints red = is_in(2, 3) ? lowest : value;
  const Ints green = is_in(4, 5) ? lowest : moving;
  const Ints blue = is_in(3, 4) ? value : lowest;
  pixels.set_colours(is_in(1, 4) ? moving : red, is_in(1, 2) ? value : green, is_in(2, 5) ? moving : blue);
}

template <int kChannels>
void turn_hue_of(int steps, size_t pixels, uint8_t* row) {
  constexpr size_t kAtOnce = 32;
  for (size_t count = 0; pixels > 0; pixels -= count, row += kChannels * count) {
    count = pixels < kAtOnce * kWidth ? pixels : kAtOnce * kWidth;
    Pixels some[kAtOnce];
    Floats sixths[kAtOnce];
    Ints hues[kAtOnce];
    // Apart, the loops are short enough for the CPU to overlap several passes of each.
    for (size_t i = 0; i * kWidth < count; ++i) {
      some[i] = load_pixels<kChannels>(row + i * kWidth * kChannels);
      sixths[i] = sixths_of_a_turn(some[i]);
    }
    for (size_t i = 0; i * kWidth < count; ++i) hues[i] = (hues_of(sixths[i]) + steps) & 255;
    for (size_t i = 0; i * kWidth < count; ++i) set_hues(hues[i], some[i]);
    for (size_t i = 0; i * kWidth < count; ++i) {
      store_pixels<kChannels>(some[i], count - i * kWidth, row + i * kWidth * kChannels);
    }
  }
}

void turn_hue_row(int steps, size_t pixels, int channels, uint8_t* row) {
  (channels == 3 ? turn_hue_of<3> : turn_hue_of<4>)(steps, pixels, row);
}

const ColorKernels* target_kernels() {
  static constexpr ColorKernels kKernels{blend_row, grey_row, smooth_row, edit_bits_row, turn_hue_row};
  return &kKernels;
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(target_kernels);

const ColorKernels& color_kernels() { return *HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace headrace::image
#endif
