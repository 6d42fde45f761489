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
constexpr hn::Rebind<float, decltype(kSums)> kFloats;
constexpr hn::Rebind<uint8_t, decltype(kSums)> kLevels;

void blend_row(const uint8_t* base, float factor, size_t count, uint8_t* levels) {
  const auto load = [](const uint8_t* from) HWY_ATTR {
    return hn::ConvertTo(kFloats, hn::PromoteTo(kSums, hn::LoadU(kLevels, from)));
  };
  const auto factors = hn::Set(kFloats, factor);
  size_t i = 0;
  for (; i + hn::Lanes(kSums) <= count; i += hn::Lanes(kSums)) {
    const auto from = load(base + i);
    const auto value = hn::Add(from, hn::Mul(factors, hn::Sub(load(levels + i), from)));
    const auto whole = hn::ConvertTo(kSums, hn::Min(value, hn::Set(kFloats, 255)));
    hn::StoreU(hn::DemoteTo(kLevels, whole), kLevels, levels + i);
  }
  for (; i < count; ++i) levels[i] = blend(base[i], levels[i], factor);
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

const ColorKernels* target_kernels() {
  static constexpr ColorKernels kKernels{blend_row, grey_row, smooth_row, edit_bits_row};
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
