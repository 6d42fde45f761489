#include "kernels/image/pixels/color_kernels.h"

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

constexpr hn::ScalableTag<int32_t> kSums;
constexpr hn::Rebind<uint8_t, decltype(kSums)> kLevels;

void blend_row(const uint8_t* base, float factor, size_t count, uint8_t* levels) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const float value = static_cast<float>(base[i]) + factor * static_cast<float>(levels[i] - base[i]);
    const float raised = value > 0 ? value : 0;
    levels[i] = static_cast<uint8_t>(static_cast<int>(raised < 255 ? raised : 255));
  }
}

int64_t grey_row(const uint8_t* row, size_t pixels, int channels, uint8_t* out) {
  const size_t lanes = hn::Lanes(kSums);
  auto totals = hn::Zero(kSums);  // a row's worth fits, as a side is at most a million
  for (; channels == 3 && pixels >= lanes; pixels -= lanes, row += 3 * lanes, out += 3 * lanes) {
    hn::Vec<decltype(kLevels)> rgb[3];
    hn::LoadInterleaved3(kLevels, row, rgb[0], rgb[1], rgb[2]);
    const auto weighted = [&](int channel) HWY_ATTR {
      return hn::Mul(hn::PromoteTo(kSums, rgb[channel]), hn::Set(kSums, kLumaWeights[channel]));
    };
    const auto lumas = hn::ShiftRight<16>(
        hn::Add(hn::Add(weighted(0), weighted(1)), hn::Add(weighted(2), hn::Set(kSums, 0x8000))));
    totals = hn::Add(totals, lumas);
    const auto grey = hn::DemoteTo(kLevels, lumas);
    hn::StoreInterleaved3(grey, grey, grey, kLevels, out);
  }
  int64_t total = hn::GetLane(hn::SumOfLanes(kSums, totals));
  for (; pixels > 0; --pixels, row += channels, out += channels) {
    total += out[0] = out[1] = out[2] = luma(row);
    if (channels == 4) out[3] = row[3];
  }
  return total;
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
// levels of colour, so agreeing with it takes the same precision at each step. It has no branches, so that
// the compiler vectorises it.
void turn_hues(int steps, size_t count, int32_t* reds, int32_t* greens, int32_t* blues) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const int red = reds[i];
    const int green = greens[i];
    const int blue = blues[i];
    const int higher = red > green ? red : green;
    const int lower = red < green ? red : green;
    const int value = higher > blue ? higher : blue;
    const int chroma = value - (lower < blue ? lower : blue);
    const auto range = static_cast<float>(chroma > 0 ? chroma : 1);

    // The two other channels, in the wheel's order after the highest.
    const int next = red == value ? green : green == value ? blue : red;
    const int last = red == value ? blue : green == value ? red : green;
    const int start = red == value ? 0 : green == value ? 2 : 4;
    const auto sixths = static_cast<float>(start + double{static_cast<float>(value - last) / range} -
                                           double{static_cast<float>(value - next) / range});
    const double turns = sixths / 6.0 + 1.0;
    const int hue =
        (static_cast<int>(static_cast<float>(turns >= 1 ? turns - 1 : turns) * 255.0) + steps) & 255;
    const auto saturation =
        static_cast<int>(static_cast<float>(chroma) / static_cast<float>(value > 0 ? value : 1) * 255.0);

    // Around the wheel red is full, falling, lowest twice, rising and full; green and blue lag behind it.
    const int sector = hue * 6 * 0x8081 >> 23;  // divides by 255
    const int within = hue * 6 - sector * 255;
    const int share = (sector & 1) != 0 ? within : 255 - within;
    const int moving = (value * (255 * 255 - saturation * share) + 255 * 255 / 2) / (255 * 255);
    const int lowest =
        static_cast<int>(static_cast<unsigned>(value * (255 - saturation) + 127) * 0x8081 >> 23);
    reds[i] = sector == 1 || sector == 4 ? moving : sector == 2 || sector == 3 ? lowest : value;
    greens[i] = sector == 1 || sector == 2 ? value : sector == 4 || sector == 5 ? lowest : moving;
    blues[i] = sector == 2 || sector == 5 ? moving : sector == 3 || sector == 4 ? value : lowest;
  }
}

template <int kChannels>
void turn_hue_of(int steps, size_t pixels, uint8_t* row) {
  constexpr size_t kAtOnce = 256;
  for (size_t count = 0; pixels > 0; pixels -= count, row += kChannels * count) {
    count = pixels < kAtOnce ? pixels : kAtOnce;
    int32_t planes[3][kAtOnce];
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      planes[0][i] = row[kChannels * i];
      planes[1][i] = row[kChannels * i + 1];
      planes[2][i] = row[kChannels * i + 2];
    }
    turn_hues(steps, count, planes[0], planes[1], planes[2]);
#pragma omp simd
    for (size_t i = 0; i < count; ++i) {
      row[kChannels * i] = static_cast<uint8_t>(planes[0][i]);
      row[kChannels * i + 1] = static_cast<uint8_t>(planes[1][i]);
      row[kChannels * i + 2] = static_cast<uint8_t>(planes[2][i]);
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
