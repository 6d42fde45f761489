#include "kernels/image/pixels/filter_kernels.h"

#include <cstring>

#define HWY_DISABLED_TARGETS \
  (HWY_AVX3 | HWY_AVX3_DL | HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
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

hn::Vec<Ints> interpolated(const uint8_t*, const Image&, hn::Vec<Ints> offsets, hn::Vec<Floats>,
                           hn::Vec<Floats>) {
  return offsets;
}
#else
constexpr bool kHasVectors = true;

HWY_INLINE hn::Vec<Shorts> scaled(hn::Vec<Shorts> values, hn::Vec<Shorts> fractions) {
  return hn::MulFixedPoint15(values, fractions);
}

// Each lane holds a pixel. Its even and its odd bytes take turns, as 16-bit numbers.
HWY_INLINE hn::Vec<Ints> interpolated(const uint8_t* pixels, const Image& source, hn::Vec<Ints> offsets,
                                      hn::Vec<Floats> across, hn::Vec<Floats> down) {
  const Ints ints;
  const Shorts shorts;
  const auto in_both_halves = [&](hn::Vec<Floats> fraction) HWY_ATTR {
    const auto whole =
        hn::Min(hn::ConvertTo(ints, hn::Mul(fraction, hn::Set(Floats(), 32768))), hn::Set(ints, 32767));
    return hn::BitCast(shorts, hn::Or(whole, hn::ShiftLeft<16>(whole)));
  };
  const auto right = in_both_halves(across);
  const auto lower = in_both_halves(down);
  const auto read = [&](size_t further) HWY_ATTR {
    return hn::GatherOffset(ints, reinterpret_cast<const int32_t*>(pixels + further), offsets);
  };
  const auto a = read(0);
  const auto b = read(source.channels);
  const auto c = read(source.stride);
  const auto d = read(source.stride + source.channels);
  const auto blend = [&](auto shifted) HWY_ATTR {
    const auto levels = [&](hn::Vec<Ints> pixel) HWY_ATTR {
      return hn::And(hn::BitCast(shorts, shifted(pixel)), hn::Set(shorts, 255 << 7));
    };
    const auto between = [](hn::Vec<Shorts> from, hn::Vec<Shorts> to, hn::Vec<Shorts> fraction)
                             HWY_ATTR { return hn::Add(from, scaled(hn::Sub(to, from), fraction)); };
    const auto sum =
        between(between(levels(a), levels(b), right), between(levels(c), levels(d), right), lower);
    return hn::ShiftRight<7>(hn::Add(sum, hn::Set(shorts, 64)));
  };
  const auto even = blend([](hn::Vec<Ints> pixel) HWY_ATTR { return hn::ShiftLeft<7>(pixel); });
  const auto odd = blend([](hn::Vec<Ints> pixel) HWY_ATTR { return hn::ShiftRight<1>(pixel); });
  return hn::BitCast(ints, hn::Or(even, hn::ShiftLeft<8>(odd)));
}
#endif

void warp_row(const WarpedRow& row, const Image& source, const Rect& region, const uint8_t* fill,
              const std::function<void(float, float, uint8_t*)>& sample, uint8_t* out) {
  const Floats floats;
  const Ints ints;
  constexpr int kLanes = hn::MaxLanes(Floats());
  const auto bytes = static_cast<int>(source.pixel_bytes());
  // A lane can then hold a pixel, and its offset.
  const bool is_usual = kHasVectors && bytes <= 4 && (!row.interpolates || source.dtype == DType::UInt8) &&
                        source.stride * source.size.height < INT32_MAX;
  int32_t blank = 0;
  std::memcpy(&blank, fill, std::min(bytes, 4));
  const int reach = row.interpolates ? 1 : 0;
  const auto steps = hn::Mul(hn::Iota(floats, 0), hn::Set(floats, static_cast<float>(row.step)));
  const auto outside = hn::Set(floats, -2);

  for (int done = 0; done < row.count; done += kLanes, out += kLanes * bytes) {
    const auto columns = hn::Add(steps, hn::Set(floats, static_cast<float>(row.first + done * row.step)));
    const auto place_on = [&](size_t axis) HWY_ATTR {
      return hn::Add(hn::Mul(hn::Set(floats, row.slope[axis]), columns), hn::Set(floats, row.start[axis]));
    };
    auto x = place_on(0);
    auto y = place_on(1);
    if (row.divides) {
      const auto depth = place_on(2);
      const auto is_in_front = hn::Gt(depth, hn::Zero(floats));
      x = hn::IfThenElse(is_in_front, hn::Div(x, depth), outside);
      y = hn::IfThenElse(is_in_front, hn::Div(y, depth), outside);
    }
    x = hn::Min(hn::Max(x, outside), hn::Set(floats, 2 * kMaxSide));
    y = hn::Min(hn::Max(y, outside), hn::Set(floats, 2 * kMaxSide));

    uint64_t left_over = (1U << kLanes) - 1;
    if (is_usual) {
      const auto whole_x = row.interpolates ? hn::Floor(x) : hn::Round(x);
      const auto whole_y = row.interpolates ? hn::Floor(y) : hn::Round(y);
      const auto column = hn::Sub(hn::ConvertTo(ints, whole_x), hn::Set(ints, region.left));
      const auto line = hn::Sub(hn::ConvertTo(ints, whole_y), hn::Set(ints, region.top));
      const auto within = [&](int margin_before, int margin_after) HWY_ATTR {
        return hn::And(hn::Gt(hn::Min(column, line), hn::Set(ints, -1 - margin_before)),
                       hn::And(hn::Lt(column, hn::Set(ints, region.width - margin_after)),
                               hn::Lt(line, hn::Set(ints, region.height - margin_after))));
      };
      const auto is_inside = within(0, reach);
      auto pixels = hn::Set(ints, blank);
      if (!hn::AllFalse(ints, is_inside)) {
        const auto offsets = hn::IfThenElseZero(
            is_inside, hn::Add(hn::Mul(line, hn::Set(ints, static_cast<int32_t>(source.stride))),
                               hn::Mul(column, hn::Set(ints, bytes))));
        pixels = hn::IfThenElse(
            is_inside,
            row.interpolates
                ? interpolated(source.row(0), source, offsets, hn::Sub(x, whole_x), hn::Sub(y, whole_y))
                : hn::GatherOffset(ints, source.row<const int32_t>(0), offsets),
            pixels);
      }
      std::array<int32_t, kLanes> lanes;
      hn::StoreU(pixels, ints, lanes.data());
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane)
        std::memcpy(out + lane * bytes, &lanes[lane], sizeof(int32_t));
      left_over = 0;
      hn::StoreMaskBits(ints, hn::AndNot(is_inside, within(reach, 0)),
                        reinterpret_cast<uint8_t*>(&left_over));
    }
    if (left_over == 0) continue;
    std::array<float, kLanes> xs;
    std::array<float, kLanes> ys;
    hn::StoreU(x, floats, xs.data());
    hn::StoreU(y, floats, ys.data());
    for (; left_over != 0; left_over &= left_over - 1) {
      const int lane = __builtin_ctzll(left_over);
      sample(xs[lane], ys[lane], out + lane * bytes);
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
