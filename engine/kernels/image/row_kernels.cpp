#include "kernels/image/row_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>

// The filters work on at most 256 bits, and rely on narrowing to keep to 128-bit blocks, which SVE's does
// not.
#define HWY_DISABLED_TARGETS \
  (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/row_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kGroup = PackedTaps::kGroup;
constexpr int kWeightsPerPixel = 8;

#if HWY_TARGET == HWY_SCALAR

uint8_t to_level(int32_t sum, int fraction_bits) {
  return std::clamp((sum + (1 << (fraction_bits - 1))) >> fraction_bits, 0, 255);
}

void filter_across(const uint8_t* row, const PackedTaps& taps, uint8_t* out) {
  for (int pixel = 0; pixel < taps.groups * kGroup; ++pixel) {
    const size_t slot = size_t{kGroup} * (pixel / kGroup) * taps.pairs + PackedTaps::kOrder[pixel % kGroup];
    for (int channel = 0; channel < taps.channels; ++channel) {
      const uint8_t* in = row + taps.offsets[pixel] + channel;
      int32_t sum = 0;
      for (int tap = 0; tap < 2 * taps.pairs; ++tap) {
        sum += in[tap * taps.channels] * taps.weights[(slot + tap / 2 * kGroup) * kWeightsPerPixel + tap % 2];
      }
      *out++ = to_level(sum, taps.fraction_bits);
    }
  }
}

void filter_down(const uint8_t* const* rows, const int16_t* weights, int taps, int fraction_bits,
                 size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) {
    int32_t sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += rows[tap][i] * weights[tap];
    out[i] = to_level(sum, fraction_bits);
  }
}

#else

constexpr hn::CappedTag<uint8_t, 32> kBytes;
constexpr hn::Repartition<int16_t, decltype(kBytes)> kWords;
constexpr hn::Repartition<int32_t, decltype(kBytes)> kSums;
constexpr hn::Rebind<uint8_t, decltype(kWords)> kLevels;
using Words = hn::Vec<decltype(kWords)>;
using Sums = hn::Vec<decltype(kSums)>;
constexpr int kBlocks = hn::MaxLanes(kBytes) / 16;

// Adds the products of each pair of neighbouring lanes.
HWY_INLINE Sums add_pairs(Sums sums, Words values, Words weights) {
  Sums other = hn::Zero(kSums);
  const Sums some = hn::ReorderWidenMulAccumulate(kSums, values, weights, hn::Zero(kSums), other);
  return hn::Add(sums, hn::RearrangeToOddPlusEven(some, other));
}

// For each block in turn: four levels from `first`, then four from `second`.
HWY_INLINE auto to_levels(Sums first, Sums second, int fraction_bits) {
  return hn::DemoteTo(kLevels, hn::ReorderDemote2To(kWords, hn::ShiftRightSame(first, fraction_bits),
                                                    hn::ShiftRightSame(second, fraction_bits)));
}

// One block from each of the offsets 0 and 2.
HWY_INLINE auto load_blocks(const uint8_t* row, const int32_t* offsets) {
  const hn::Full128<uint8_t> block;
#if HWY_MAX_BYTES > 16
  return hn::Combine(kBytes, hn::LoadU(block, row + offsets[2]), hn::LoadU(block, row + offsets[0]));
#else
  return hn::LoadU(block, row + offsets[0]);
#endif
}

HWY_INLINE Sums add_taps(Sums sums, hn::Vec<decltype(kBytes)> pixels, hn::Vec<decltype(kBytes)> pair_up,
                         const int16_t* weights) {
  return add_pairs(sums, hn::BitCast(kWords, hn::TableLookupBytesOr0(pixels, pair_up)),
                   hn::LoadU(kWords, weights));
}

struct ChannelShuffles {
  // From two pixels to 16-bit pairs, a pair for each channel.
  std::array<uint8_t, 16> pair_up;
  // From four levels a pixel to as many as it has channels.
  std::array<uint8_t, 16> close_up;
};

constexpr auto kShuffles = [] {
  std::array<ChannelShuffles, 5> all{};
  for (int channels = 1; channels <= 4; ++channels) {
    for (int i = 0; i < 16; ++i) {
      all[channels].pair_up[i] = i % 2 == 1 ? 0x80 : i / 4 + i / 2 % 2 * channels;
      all[channels].close_up[i] = (i / channels * 4 + i % channels) % 16;
    }
  }
  return all;
}();

// A block holds the sums of one output pixel. kPairs is 0 when the count is only known at run time.
template <int kPairs>
void filter_across_with(const uint8_t* row, const PackedTaps& taps, uint8_t* HWY_RESTRICT out) {
  const int pairs = kPairs > 0 ? kPairs : taps.pairs;
  const size_t channels = taps.channels;
  const int fraction_bits = taps.fraction_bits;
  const auto first_pair = hn::LoadDup128(kBytes, kShuffles[channels].pair_up.data());
  const auto second_pair = hn::Add(first_pair, hn::Set(kBytes, 2 * channels));
  const auto close_up = hn::LoadU(kLevels, kShuffles[channels].close_up.data());
  const Sums half = hn::Set(kSums, 1 << (fraction_bits - 1));

  const int32_t* offsets = taps.offsets;
  const int16_t* weights = taps.weights;
  for (int left = taps.groups; left > 0;
       --left, offsets += kGroup, weights += pairs * kGroup * kWeightsPerPixel) {
    for (int part = 0; part < 2 / kBlocks; ++part, out += 2 * kBlocks * channels) {
      Sums even = half;
      Sums odd = half;
#pragma GCC unroll 2
      for (int pair = 0; pair < pairs; pair += 2) {
        // A block holds four pixels, which is two pairs of taps.
        const auto even_pixels = load_blocks(row + 2 * channels * pair, offsets + 2 * part);
        const auto odd_pixels = load_blocks(row + 2 * channels * pair, offsets + 2 * part + 1);
        const int16_t* weight = weights + (pair * kGroup + part) * kWeightsPerPixel;
        even = add_taps(even, even_pixels, first_pair, weight);
        odd = add_taps(odd, odd_pixels, first_pair, weight + 2 * kWeightsPerPixel);
        if (pair + 1 == pairs) break;
        even = add_taps(even, even_pixels, second_pair, weight + kGroup * kWeightsPerPixel);
        odd = add_taps(odd, odd_pixels, second_pair, weight + (kGroup + 2) * kWeightsPerPixel);
      }
      hn::StoreU(hn::TableLookupBytes(to_levels(even, odd, fraction_bits), close_up), kLevels, out);
    }
  }
}

void filter_across(const uint8_t* row, const PackedTaps& taps, uint8_t* out) {
  if (taps.pairs == 1) return filter_across_with<1>(row, taps, out);
  if (taps.pairs == 2) return filter_across_with<2>(row, taps, out);
  if (taps.pairs == 3) return filter_across_with<3>(row, taps, out);
  filter_across_with<0>(row, taps, out);
}

template <int kPairs>
void filter_down_with(const uint8_t* const* HWY_RESTRICT rows, const int16_t* HWY_RESTRICT weights, int taps,
                      int fraction_bits, size_t count, uint8_t* HWY_RESTRICT out) {
  const int pairs = kPairs > 0 ? kPairs : taps / 2;
  const Sums half = hn::Set(kSums, 1 << (fraction_bits - 1));
  for (size_t i = 0; i < count; i += hn::Lanes(kLevels)) {
    Sums lower = half;
    Sums upper = half;
#pragma GCC unroll 3
    for (int pair = 0; pair < pairs; ++pair) {
      int32_t both;
      std::memcpy(&both, weights + 2 * pair, sizeof both);
      const Words weight = hn::BitCast(kWords, hn::Set(kSums, both));
      const Words above = hn::PromoteTo(kWords, hn::LoadU(kLevels, rows[2 * pair] + i));
      const Words below = hn::PromoteTo(kWords, hn::LoadU(kLevels, rows[2 * pair + 1] + i));
      lower = add_pairs(lower, hn::InterleaveLower(kWords, above, below), weight);
      upper = add_pairs(upper, hn::InterleaveUpper(kWords, above, below), weight);
    }
    hn::StoreU(to_levels(lower, upper, fraction_bits), kLevels, out + i);
  }
}

void filter_down(const uint8_t* const* rows, const int16_t* weights, int taps, int fraction_bits,
                 size_t count, uint8_t* out) {
  const auto filter = taps == 2 ? filter_down_with<1> : taps == 4 ? filter_down_with<2> : filter_down_with<0>;
  filter(rows, weights, taps, fraction_bits, count, out);
}

// Reverses the pixels that fit a block, taken from its end and put at its start.
struct Reversal {
  std::array<uint8_t, 16> order;
  int bytes;
};

// By the size of a pixel.
constexpr auto kReversals = [] {
  std::array<Reversal, 17> all{};
  for (int size = 1; size <= 16; ++size) {
    all[size].bytes = 16 / size * size;
    for (int i = 0; i < all[size].bytes; ++i) all[size].order[i] = 16 - (i / size + 1) * size + i % size;
  }
  return all;
}();

#endif

void mirror(const uint8_t* row, size_t pixels, size_t pixel_bytes, uint8_t* out) {
  size_t left = pixels * pixel_bytes;
#if HWY_TARGET != HWY_SCALAR
  if (pixel_bytes <= 16 && left >= 16) {
    const hn::Full128<uint8_t> block;
    const Reversal& reversal = kReversals[pixel_bytes];
    const auto order = hn::LoadU(block, reversal.order.data());
    const auto reverse = [&](const uint8_t* from, uint8_t* to) {
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(block, from), order), block, to);
    };
    for (; left >= 16; left -= reversal.bytes, out += reversal.bytes) reverse(row + left - 16, out);
    // When pixels fill a block, the last one may overlap the one before.
    if (reversal.bytes == 16) return reverse(row, out + left - 16);
  }
#endif
  for (; left > 0; left -= pixel_bytes, out += pixel_bytes)
    std::memcpy(out, row + left - pixel_bytes, pixel_bytes);
}

constexpr hn::CappedTag<float, RepeatedStatistics::kMaxLanes> kFloats;

void filter_down_floats(const float* const* rows, const float* weights, int taps, size_t count, float* out) {
  for (size_t i = 0; i < count; i += hn::Lanes(kFloats)) {
    auto sum = hn::Zero(kFloats);
    for (int tap = 0; tap < taps; ++tap) {
      sum = hn::Add(sum, hn::Mul(hn::LoadU(kFloats, rows[tap] + i), hn::Set(kFloats, weights[tap])));
    }
    hn::StoreU(sum, kFloats, out + i);
  }
}

HWY_INLINE auto load_floats(const float* values) { return hn::LoadU(kFloats, values); }

HWY_INLINE auto load_floats(const uint8_t* values) {
  const hn::RebindToSigned<decltype(kFloats)> integers;
  return hn::ConvertTo(kFloats,
                       hn::PromoteTo(integers, hn::LoadU(hn::Rebind<uint8_t, decltype(kFloats)>(), values)));
}

template <typename T>
void normalize(const T* row, size_t count, const RepeatedStatistics& statistics, bool bypass_cache,
               float* out) {
  const auto [mean, deviation, period] = statistics;
  const size_t lanes = hn::Lanes(kFloats);
  size_t i = 0;
  for (; bypass_cache && i < count && reinterpret_cast<uintptr_t>(out + i) % (lanes * sizeof(float)) != 0;
       ++i) {
    out[i] = (static_cast<float>(row[i]) - mean[i]) / deviation[i];
  }
  size_t phase = i;
  for (; i + lanes <= count; i += lanes) {
    const auto result = hn::Div(hn::Sub(load_floats(row + i), hn::LoadU(kFloats, mean + phase)),
                                hn::LoadU(kFloats, deviation + phase));
    if (bypass_cache) {
      hn::Stream(result, kFloats, out + i);
    } else {
      hn::StoreU(result, kFloats, out + i);
    }
    phase += lanes;
    if (phase >= period) phase -= period;
  }
  for (; i < count; ++i, ++phase) out[i] = (static_cast<float>(row[i]) - mean[phase]) / deviation[phase];
}

void finish_bypass() { hwy::FlushStream(); }

const RowKernels* target_kernels() {
  static constexpr RowKernels kKernels{filter_across,      filter_down,      filter_down_floats, mirror,
                                       normalize<uint8_t>, normalize<float>, finish_bypass};
  return &kKernels;
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(target_kernels);

const RowKernels& row_kernels() { return *HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace headrace::image
#endif
