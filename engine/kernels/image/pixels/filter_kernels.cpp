#include "kernels/image/pixels/filter_kernels.h"

#include <cstring>

#define HWY_DISABLED_TARGETS \
  (HWY_AVX3_DL | HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/pixels/filter_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<int32_t>;
using Shorts = hn::ScalableTag<int16_t>;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
constexpr bool kHasVectors = false;

// Highway's own does not round on these targets.
HWY_INLINE hn::Vec<Shorts> scaled(hn::Vec<Shorts> values, hn::Vec<Shorts> fractions) {
  std::array<int16_t, hn::MaxLanes(Shorts())> a;
  auto b = a = {};
  hn::StoreU(values, Shorts(), a.data());
  hn::StoreU(fractions, Shorts(), b.data());
  for (size_t lane = 0; lane < a.size(); ++lane)
    a[lane] = static_cast<int16_t>((a[lane] * b[lane] + 16384) >> 15);
  return hn::LoadU(Shorts(), a.data());
}

hn::Vec<Ints> interpolated(const Image&, const int32_t*, const int32_t*, const int32_t*) {
  return hn::Zero(Ints());
}
#else
constexpr bool kHasVectors = true;

HWY_INLINE hn::Vec<Shorts> scaled(hn::Vec<Shorts> values, hn::Vec<Shorts> fractions) {
  return hn::MulFixedPoint15(values, fractions);
}

// Each lane holds a pixel. Its even and its odd bytes take turns, as 16-bit numbers.
HWY_INLINE hn::Vec<Ints> interpolated(const Image& source, const int32_t* places, const int32_t* across,
                                      const int32_t* down) {
  const Ints ints;
  const Shorts shorts;
  const auto right = hn::BitCast(shorts, hn::LoadU(ints, across));
  const auto lower = hn::BitCast(shorts, hn::LoadU(ints, down));
  // One load gets a pixel and the next. Plain loads beat the gather instructions, by far on AMD's cores.
  constexpr size_t kLanes = hn::MaxLanes(Ints());
  const auto read = [&](const uint8_t* row) HWY_ATTR {
    const hn::ScalableTag<uint64_t> pairs;
    std::array<uint64_t, kLanes> words;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; ++lane)
      std::memcpy(&words[lane / 2 + lane % 2 * kLanes / 2], row + static_cast<uint32_t>(places[lane]),
                  sizeof(uint64_t));
    const auto even = hn::LoadU(pairs, words.data());
    const auto odd = hn::LoadU(pairs, words.data() + kLanes / 2);
    const int bits = 8 * source.channels;
    return std::array{hn::OddEven(hn::BitCast(ints, hn::ShiftLeft<32>(odd)), hn::BitCast(ints, even)),
                      hn::OddEven(hn::BitCast(ints, hn::ShiftLeftSame(odd, 32 - bits)),
                                  hn::BitCast(ints, hn::ShiftRightSame(even, bits)))};
  };
  const auto above = read(source.row(0));
  const auto below = read(source.row(1));
  const auto blend = [&](auto shifted) HWY_ATTR {
    const auto levels = [&](hn::Vec<Ints> pixel) HWY_ATTR {
      return hn::And(hn::BitCast(shorts, shifted(pixel)), hn::Set(shorts, 255 << 7));
    };
    const auto between = [](hn::Vec<Shorts> from, hn::Vec<Shorts> to, hn::Vec<Shorts> fraction)
                             HWY_ATTR { return hn::Add(from, scaled(hn::Sub(to, from), fraction)); };
    const auto sum = between(between(levels(above[0]), levels(above[1]), right),
                             between(levels(below[0]), levels(below[1]), right), lower);
    return hn::ShiftRight<7>(hn::Add(sum, hn::Set(shorts, 64)));
  };
  const auto even = blend([](hn::Vec<Ints> pixel) HWY_ATTR { return hn::ShiftLeft<7>(pixel); });
  const auto odd = blend([](hn::Vec<Ints> pixel) HWY_ATTR { return hn::ShiftRight<1>(pixel); });
  return hn::BitCast(ints, hn::Or(even, hn::ShiftLeft<8>(odd)));
}
#endif

constexpr int kLanes = hn::MaxLanes(Floats());
constexpr int kStretch = 256;

// Where the pixels of a stretch of a row come from. Finding them all before reading any keeps each loop's
// chain of steps short enough for the processor to overlap its passes.
struct Places {
  std::array<float, kStretch> x;
  std::array<float, kStretch> y;
  std::array<int32_t, kStretch> offset;  // in the source; 0 unless it is inside
  std::array<int32_t, kStretch> inside;  // all ones or zero
  std::array<int32_t, kStretch> across;  // the fraction in units of 2^-15, in both halves
  std::array<int32_t, kStretch> down;
  std::array<uint64_t, kStretch / kLanes> at_edge;  // a bit for each lane
};

// The arguments are copies, so that they stay in registers.
void find_places(const WarpedRow row, const Rect region, int stride, int bytes, Places& places) {
  const Floats floats;
  const Ints ints;
  const int reach = row.interpolates ? 1 : 0;
  const auto step = hn::Set(floats, static_cast<float>(row.step));
  auto columns = hn::Add(hn::Mul(hn::Iota(floats, 0), step), hn::Set(floats, static_cast<float>(row.first)));
  for (int done = 0; done < row.count; done += kLanes) {
    const auto place_on = [&](size_t axis) HWY_ATTR {
      return hn::Add(hn::Mul(hn::Set(floats, row.slope[axis]), columns), hn::Set(floats, row.start[axis]));
    };
    const auto outside = hn::Set(floats, -2);
    auto x = place_on(0);
    auto y = place_on(1);
    if (row.divides) {
      const auto depth = place_on(2);
      const auto is_in_front = hn::Gt(depth, hn::Zero(floats));
      x = hn::IfThenElse(is_in_front, hn::Div(x, depth), outside);
      y = hn::IfThenElse(is_in_front, hn::Div(y, depth), outside);
    }
    hn::StoreU(hn::Min(hn::Max(x, outside), hn::Set(floats, 2 * kMaxSide)), floats, &places.x[done]);
    hn::StoreU(hn::Min(hn::Max(y, outside), hn::Set(floats, 2 * kMaxSide)), floats, &places.y[done]);
    columns = hn::Add(columns, hn::Mul(step, hn::Set(floats, kLanes)));
  }
  for (int done = 0; done < row.count; done += kLanes) {
    const auto split = [&](const float* from, int start, int32_t* fractions) HWY_ATTR {
      const auto place = hn::LoadU(floats, from);
      const auto whole = row.interpolates ? hn::Floor(place) : hn::Round(place);
      const auto fraction = hn::ConvertTo(
          ints, hn::Min(hn::Mul(hn::Sub(place, whole), hn::Set(floats, 32768)), hn::Set(floats, 32767)));
      hn::StoreU(hn::Or(fraction, hn::ShiftLeft<16>(fraction)), ints, fractions);
      return hn::Sub(hn::ConvertTo(ints, whole), hn::Set(ints, start));
    };
    const auto column = split(&places.x[done], region.left, &places.across[done]);
    const auto line = split(&places.y[done], region.top, &places.down[done]);
    const auto within = [&](int margin_before, int margin_after) HWY_ATTR {
      return hn::And(hn::Gt(hn::Min(column, line), hn::Set(ints, -1 - margin_before)),
                     hn::And(hn::Lt(column, hn::Set(ints, region.width - margin_after)),
                             hn::Lt(line, hn::Set(ints, region.height - margin_after))));
    };
    const auto is_inside = within(0, reach);
    const auto offset = hn::Add(hn::Mul(line, hn::Set(ints, stride)), hn::Mul(column, hn::Set(ints, bytes)));
    hn::StoreU(hn::IfThenElseZero(is_inside, offset), ints, &places.offset[done]);
    hn::StoreU(hn::VecFromMask(ints, is_inside), ints, &places.inside[done]);
    uint64_t bits = 0;
    hn::StoreMaskBits(ints, hn::AndNot(is_inside, within(reach, 0)), reinterpret_cast<uint8_t*>(&bits));
    places.at_edge[done / kLanes] = bits;
  }
}

// For pixels that fit in a lane. Those that are not inside get the fill.
void read_places(const Places& places, int count, bool interpolates, const Image& given, const uint8_t* fill,
                 uint8_t* out) {
  const Image source{given.data, given.size, given.channels, given.dtype, given.stride};
  const Ints ints;
  const hn::ScalableTag<uint8_t> octets;
  const size_t bytes = source.pixel_bytes();
  int32_t blank = 0;
  std::memcpy(&blank, fill, sizeof blank);
  // It closes the gaps between each four pixels.
  static constexpr uint8_t kPackings[4][16] = {{0, 4, 8, 12},
                                               {0, 1, 4, 5, 8, 9, 12, 13},
                                               {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                               {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
  const auto packing = hn::LoadDup128(octets, kPackings[bytes - 1]);
  for (int done = 0; done < count; done += kLanes, out += kLanes * bytes) {
    const auto is_inside = hn::MaskFromVec(hn::LoadU(ints, &places.inside[done]));
    auto pixels = hn::Set(ints, blank);
    if (!hn::AllFalse(ints, is_inside)) {
      const int32_t* offsets = &places.offset[done];
      pixels = hn::IfThenElse(
          is_inside,
          interpolates ? interpolated(source, offsets, &places.across[done], &places.down[done])
                       : hn::GatherOffset(ints, source.row<const int32_t>(0), hn::LoadU(ints, offsets)),
          pixels);
    }
    std::array<uint8_t, sizeof(int32_t) * kLanes> packed;
    hn::StoreU(hn::TableLookupBytes(hn::BitCast(octets, pixels), packing), octets, packed.data());
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; lane += 4)
      std::memcpy(out + lane * bytes, &packed[4 * lane], std::min<size_t>(packed.size(), 16));
  }
}

void warp_row(const WarpedRow& row, const Image& source, const Rect& region, const uint8_t* fill,
              const std::function<void(float, float, uint8_t*)>& sample, uint8_t* out) {
  const size_t bytes = source.pixel_bytes();
  // A lane can then hold a pixel, and its offset.
  const bool is_usual = kHasVectors && bytes <= 4 && (!row.interpolates || source.dtype == DType::UInt8) &&
                        source.stride * source.size.height < INT32_MAX;
  Places places;
  for (int done = 0; done < row.count; done += kStretch, out += kStretch * bytes) {
    WarpedRow stretch = row;
    stretch.first += done * row.step;
    stretch.count = std::min(kStretch, row.count - done);
    find_places(stretch, region, is_usual ? static_cast<int>(source.stride) : 0,
                is_usual ? static_cast<int>(bytes) : 0, places);
    if (is_usual) read_places(places, stretch.count, row.interpolates, source, fill, out);
    for (int first = 0; first < stretch.count; first += kLanes) {
      for (uint64_t left = is_usual ? places.at_edge[first / kLanes] : (1U << kLanes) - 1; left != 0;
           left &= left - 1) {
        const int place = first + __builtin_ctzll(left);
        sample(places.x[place], places.y[place], out + place * bytes);
      }
    }
  }
}

// `read(tap, place)` loads from the row or column that is `tap` away. Two vectors at a time share each
// weight.
template <typename Tag, typename Read, typename Weigh, typename Store>
HWY_INLINE void sum_pairs(Tag tag, std::span<const hn::TFromD<Tag>> weights, size_t count, Read read,
                          Weigh weigh, Store store) {
  const size_t lanes = hn::Lanes(tag);
  for (size_t place = 0; place < count; place += 2 * lanes) {
    const size_t other = place + lanes < count ? place + lanes : place;
    auto first = weigh(read(0, place), hn::Set(tag, weights[0]));
    auto second = weigh(read(0, other), hn::Set(tag, weights[0]));
    for (ptrdiff_t tap = 1; tap < std::ssize(weights); ++tap) {
      const auto weight = hn::Set(tag, weights[tap]);
      first = hn::Add(first, weigh(hn::Add(read(-tap, place), read(tap, place)), weight));
      second = hn::Add(second, weigh(hn::Add(read(-tap, other), read(tap, other)), weight));
    }
    store(first, place);
    store(second, other);
  }
}

using Bytes = hn::Rebind<uint8_t, Shorts>;

void blur_down(const uint8_t* const* rows, std::span<const int16_t> weights, size_t count, int16_t* out) {
  sum_pairs(
      Shorts(), weights, count,
      [=](ptrdiff_t tap, size_t place)
          HWY_ATTR { return hn::PromoteTo(Shorts(), hn::LoadU(Bytes(), rows[tap] + place)); },
      [](hn::Vec<Shorts> levels, hn::Vec<Shorts> weight)
          HWY_ATTR { return scaled(hn::ShiftLeft<6>(levels), weight); },
      [=](hn::Vec<Shorts> sum, size_t place)
          HWY_ATTR { hn::StoreU(hn::Min(sum, hn::Set(Shorts(), 255 << 6)), Shorts(), out + place); });
}

void blur_across(const int16_t* row, int channels, std::span<const int16_t> weights, size_t count,
                 uint8_t* out) {
  sum_pairs(
      Shorts(), weights, count,
      [=](ptrdiff_t tap, size_t place) HWY_ATTR { return hn::LoadU(Shorts(), row + place + tap * channels); },
      [](hn::Vec<Shorts> sums, hn::Vec<Shorts> weight) HWY_ATTR { return scaled(sums, weight); },
      [=](hn::Vec<Shorts> sum, size_t place) HWY_ATTR {
        hn::StoreU(hn::DemoteTo(Bytes(), hn::ShiftRight<6>(hn::Add(sum, hn::Set(Shorts(), 32)))), Bytes(),
                   out + place);
      });
}

void blur_floats(const float* const* rows, std::span<const float> weights, size_t count, float* out) {
  sum_pairs(
      Floats(), weights, count,
      [=](ptrdiff_t tap, size_t place) HWY_ATTR { return hn::LoadU(Floats(), rows[tap] + place); },
      [](hn::Vec<Floats> values, hn::Vec<Floats> weight) HWY_ATTR { return hn::Mul(values, weight); },
      [=](hn::Vec<Floats> sum, size_t place) HWY_ATTR { hn::StoreU(sum, Floats(), out + place); });
}

const FilterKernels* target_filter_kernels() {
  static constexpr FilterKernels kKernels{warp_row, blur_down, blur_across, blur_floats};
  return &kKernels;
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(target_filter_kernels);

const FilterKernels& filter_kernels() { return *HWY_DYNAMIC_DISPATCH(target_filter_kernels)(); }

}  // namespace headrace::image
#endif
