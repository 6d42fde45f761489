#include "kernels/image/pixels/row_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>

// The filters work on at most 256 bits, and rely on narrowing to keep to 128-bit blocks, which SVE's does
// not.
#define HWY_DISABLED_TARGETS \
  (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/pixels/row_kernels.cpp"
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
constexpr hn::Full128<uint8_t> kBlock;
using Levels = hn::Vec<decltype(kBytes)>;
using Words = hn::Vec<decltype(kWords)>;
using Sums = hn::Vec<decltype(kSums)>;
constexpr int kBlocks = hn::MaxLanes(kBytes) / 16;

// Adds the products of each pair of neighbouring lanes.
HWY_INLINE Sums add_pairs(Sums sums, Words values, Words weights) {
  Sums other = hn::Zero(kSums);
  const Sums some = hn::ReorderWidenMulAccumulate(kSums, values, weights, hn::Zero(kSums), other);
  return hn::Add(sums, hn::RearrangeToOddPlusEven(some, other));
}

// Each block gets four levels from that block of each of the sums. Crossing between blocks would be slow.
HWY_INLINE Levels to_levels(const Sums (&sums)[4], int fraction_bits) {
  const auto words = [&](int first) HWY_ATTR {
    return hn::ReorderDemote2To(kWords, hn::ShiftRightSame(sums[first], fraction_bits),
                                hn::ShiftRightSame(sums[first + 1], fraction_bits));
  };
#if HWY_MAX_BYTES > 16
  return Levels{_mm256_packus_epi16(words(0).raw, words(2).raw)};  // which Highway 1.0.3 lacks
#else
  const hn::Half<decltype(kBytes)> half;
  return hn::Combine(kBytes, hn::DemoteTo(half, words(2)), hn::DemoteTo(half, words(0)));
#endif
}

// Loads two 128-bit blocks, from offsets[0] and offsets[4].
HWY_INLINE Levels load_blocks(const uint8_t* row, const int32_t* offsets) {
#if HWY_MAX_BYTES > 16
  return hn::Combine(kBytes, hn::LoadU(kBlock, row + offsets[4]), hn::LoadU(kBlock, row + offsets[0]));
#else
  return hn::LoadU(kBlock, row + offsets[0]);
#endif
}

HWY_INLINE void store_blocks(Levels levels, uint8_t* out, [[maybe_unused]] size_t step) {
#if HWY_MAX_BYTES > 16
  hn::StoreU(hn::LowerHalf(kBlock, levels), kBlock, out);
  hn::StoreU(hn::UpperHalf(kBlock, levels), kBlock, out + step);
#else
  hn::StoreU(levels, kBlock, out);
#endif
}

HWY_INLINE Sums add_taps(Sums sums, Levels pixels, Levels pair_up, const int16_t* weights) {
  return add_pairs(sums, hn::BitCast(kWords, hn::TableLookupBytesOr0(pixels, pair_up)),
                   hn::LoadU(kWords, weights));
}

struct ChannelShuffles {
  // A byte shuffle from two pixels to 16-bit pairs, with a pair for each channel.
  std::array<uint8_t, 16> pair_up;
  // A byte shuffle from four levels a pixel to as many as it has channels.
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
  const auto close_up = hn::LoadDup128(kBytes, kShuffles[channels].close_up.data());
  const Sums half = hn::Set(kSums, 1 << (fraction_bits - 1));

  const int32_t* offsets = taps.offsets;
  const int16_t* weights = taps.weights;
  for (int left = taps.groups; left > 0;
       --left, offsets += kGroup, weights += pairs * kGroup * kWeightsPerPixel) {
    for (int part = 0; part < 2 / kBlocks; ++part, out += 4 * kBlocks * channels) {
      Sums sums[4] = {half, half, half, half};
#pragma GCC unroll 2
      for (int pair = 0; pair < pairs; pair += 2) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          // A block holds four pixels, which is two pairs of taps.
          const Levels pixels = load_blocks(row + 2 * channels * pair, offsets + 4 * part + i);
          const int16_t* weight = weights + (pair * kGroup + 2 * i + part) * kWeightsPerPixel;
          sums[i] = add_taps(sums[i], pixels, first_pair, weight);
          if (pair + 1 < pairs)
            sums[i] = add_taps(sums[i], pixels, second_pair, weight + kGroup * kWeightsPerPixel);
        }
      }
      store_blocks(hn::TableLookupBytes(to_levels(sums, fraction_bits), close_up), out, 4 * channels);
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
  const Levels zero = hn::Zero(kBytes);
  for (size_t i = 0; i < count; i += hn::Lanes(kBytes)) {
    Sums sums[4] = {half, half, half, half};
#pragma GCC unroll 3
    for (int pair = 0; pair < pairs; ++pair) {
      int32_t both;
      std::memcpy(&both, weights + 2 * pair, sizeof both);
      const Words weight = hn::BitCast(kWords, hn::Set(kSums, both));
      const auto add = [&](int first, Levels paired) HWY_ATTR {
        sums[first] =
            add_pairs(sums[first], hn::BitCast(kWords, hn::InterleaveLower(kBytes, paired, zero)), weight);
        sums[first + 1] = add_pairs(sums[first + 1],
                                    hn::BitCast(kWords, hn::InterleaveUpper(kBytes, paired, zero)), weight);
      };
      const Levels above = hn::LoadU(kBytes, rows[2 * pair] + i);
      const Levels below = hn::LoadU(kBytes, rows[2 * pair + 1] + i);
      add(0, hn::InterleaveLower(kBytes, above, below));
      add(2, hn::InterleaveUpper(kBytes, above, below));
    }
    hn::StoreU(to_levels(sums, fraction_bits), kBytes, out + i);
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
    const Reversal& reversal = kReversals[pixel_bytes];
    const auto order = hn::LoadU(kBlock, reversal.order.data());
    const auto reverse = [&](const uint8_t* from, uint8_t* to) {
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(kBlock, from), order), kBlock, to);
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
