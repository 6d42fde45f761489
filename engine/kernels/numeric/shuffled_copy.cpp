#include "kernels/numeric/shuffled_copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/shuffled_copy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Axis = StridedCopy::Axis;

#if HWY_TARGET != HWY_SCALAR
constexpr int64_t kTile = 32;  // the most pixels in a vector
constexpr int64_t kVectorBytes = 16;
constexpr hn::Full128<uint8_t> kBytes;

HWY_INLINE auto bytes_at(const std::byte* at) {
  return hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(at));
}
HWY_INLINE void store(hn::Vec<decltype(kBytes)> bytes, std::byte* at) {
  hn::StoreU(bytes, kBytes, reinterpret_cast<uint8_t*>(at));
}

// A square as wide as a vector. Pixels of three bytes are widened to four on the way, so each row is read and
// written four bytes past its end.
template <size_t kItem>
HWY_INLINE void transpose_square(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step) {
  constexpr int kSide = kVectorBytes / std::bit_ceil(kItem);
  const hn::Full128<hwy::UnsignedFromSize<std::bit_ceil(kItem)>> d;
  alignas(16) static constexpr uint8_t kWiden[] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
  alignas(16) static constexpr uint8_t kNarrow[] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
  const auto shuffled = [](auto bytes, const uint8_t* order) HWY_ATTR {
    return kItem == 3 ? hn::TableLookupBytes(bytes, hn::Load(kBytes, order)) : bytes;
  };
  hn::Vec<decltype(d)> rows[2][kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    rows[0][i] = hn::BitCast(d, shuffled(bytes_at(from + i * from_step), kWiden));
  constexpr int kRounds = std::countr_zero(unsigned{kSide});
#pragma GCC unroll 4
  for (int round = 0; round < kRounds; ++round) {
    const auto& before = rows[round & 1];
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      rows[~round & 1][2 * i] = hn::InterleaveLower(d, before[i], before[i + kSide / 2]);
      rows[~round & 1][2 * i + 1] = hn::InterleaveUpper(d, before[i], before[i + kSide / 2]);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    store(shuffled(hn::BitCast(kBytes, rows[kRounds & 1][i]), kNarrow), to + i * to_step);
}

// It works in bands, so that each cache line of the source is fully used while it is still cached.
template <size_t kItem>
void transpose(const Axis* axes, size_t /*item*/, const std::byte* from, std::byte* to) {
  constexpr int64_t kSide = kVectorBytes / std::bit_ceil(kItem);
  constexpr int64_t kSpare = kItem == 3 ? 2 : 0;
  constexpr int64_t kBand = 64;
  const Axis outer = axes[0];
  const Axis inner = axes[1];
  const int64_t rows = std::max<int64_t>(outer.size - kSpare, 0) / kSide * kSide;
  const int64_t columns = (inner.size - kSpare) / kSide * kSide;
  for (int64_t left = 0; left < columns; left += kBand) {
    const int64_t right = std::min(left + kBand, columns);
    for (int64_t row = 0; row < rows; row += kSide) {
      for (int64_t i = left; i < right; i += kSide) {
        transpose_square<kItem>(from + row * kItem + i * inner.from, inner.from,
                                to + row * outer.to + i * kItem, outer.to);
      }
    }
  }
  for (int64_t row = 0; row < outer.size; ++row) {
    for (int64_t i = row < rows ? columns : 0; i < inner.size; ++i)
      std::memcpy(to + row * outer.to + i * kItem, from + row * kItem + i * inner.from, kItem);
  }
}

// A line whose target is dense, and whose source repeats a pattern of a few bytes at even steps. A unit is
// one repeat: a pixel in a flipped row, or three channels in reverse.
class PatternedLine {
 public:
  PatternedLine(const Axis& units, const Axis& parts, int64_t item)
      : count_(units.size), step_(units.from), size_(parts.size * item) {
    const int64_t span = std::abs(parts.from) * (parts.size - 1) + item;
    const int64_t lowest = std::min<int64_t>(parts.from * (parts.size - 1), 0);
    together_ = std::min(kVectorBytes / size_, (kVectorBytes - span) / std::abs(step_) + 1);
    // A vector is loaded and stored whole, so the last few units go singly.
    last_ = count_ - std::max((kVectorBytes + size_ - 1) / size_,
                              (kVectorBytes - span + std::abs(step_) - 1) / std::abs(step_) + 1);
    window_ = step_ > 0 ? lowest : lowest + span - kVectorBytes;
    uint8_t* next = order_;
    for (int64_t unit = 0; unit < together_; ++unit) {
      for (int64_t part = 0; part < parts.size; ++part) {
        for (int64_t byte = 0; byte < item; ++byte)
          *next++ = unit * step_ + part * parts.from + byte - window_;
      }
    }
  }

  static bool suits(const Axis& units, const Axis& parts, int64_t item) {
    const int64_t span = std::abs(parts.from) * (parts.size - 1) + item;
    const bool gains =
        parts.size > 1 || (2 * item <= kVectorBytes && std::abs(units.from) + item <= kVectorBytes);
    return gains && units.size >= kVectorBytes && units.from != 0 && units.to == parts.size * item &&
           units.to <= kVectorBytes && span <= kVectorBytes;
  }

  HWY_INLINE void copy(const std::byte* from, std::byte* to) const {
    const auto order = hn::LoadU(kBytes, order_);
    const PatternedLine own = *this;  // which the stores cannot change
    int64_t unit = 0;
#pragma GCC unroll 4
    for (; unit <= own.last_; unit += own.together_)
      store(hn::TableLookupBytes(bytes_at(from + unit * own.step_ + own.window_), order),
            to + unit * own.size_);
    for (; unit < own.count_; ++unit) {
      for (int64_t byte = 0; byte < own.size_; ++byte)
        to[unit * own.size_ + byte] = from[unit * own.step_ + own.window_ + order_[byte]];
    }
  }

 private:
  int64_t count_;
  int64_t step_;
  int64_t size_;
  int64_t together_;
  int64_t last_;    // the last unit at which a vector may start
  int64_t window_;  // where its vector starts, from a unit
  uint8_t order_[kVectorBytes] = {};
};

constexpr Axis kWhole{1, 0, 0};

void shuffle_each_row(const Axis* axes, size_t item, const std::byte* from, std::byte* to) {
  const PatternedLine line(axes[1], kWhole, static_cast<int64_t>(item));
  // The hardware's prefetcher is slow to follow a row that is read backwards.
  const int64_t ahead = std::clamp<int64_t>(-axes[1].from * axes[1].size, 0, 4096);
  for (int64_t row = 0; row < axes[0].size; ++row) {
    for (int64_t back = 0; row + 1 < axes[0].size && back < ahead; back += 64)
      __builtin_prefetch(from + (row + 1) * axes[0].from - back);
    line.copy(from + row * axes[0].from, to + row * axes[0].to);
  }
}

void shuffle_short_rows(const Axis* axes, size_t item, const std::byte* from, std::byte* to) {
  PatternedLine(axes[0], axes[1], static_cast<int64_t>(item)).copy(from, to);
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
  return inner.size >= kVectorBytes ? transpose<sizeof(T)> : nullptr;
}

PlaneCopy transposition(size_t item, const Axis* axes) {
  if (item == 1) return transposition_of<uint8_t>(axes[0], axes[1]);
  if (item == 2) return transposition_of<uint16_t>(axes[0], axes[1]);
  if (item == 4) return transposition_of<uint32_t>(axes[0], axes[1]);
  if (axes[1].size < kVectorBytes) return nullptr;
  return item == 3 ? transpose<3> : item == 8 ? transpose<8> : nullptr;
}
#endif

}  // namespace

PlaneCopy shuffled_copy([[maybe_unused]] size_t item, [[maybe_unused]] const Axis* axes) {
#if HWY_TARGET != HWY_SCALAR
  const auto step = static_cast<int64_t>(item);
  if (axes[1].to != step) return nullptr;
  // A source stride of 0 is a broadcast, not a transposition.
  if (const PlaneCopy copy = axes[0].from == step && axes[1].from != 0 ? transposition(item, axes) : nullptr)
    return copy;
  if (PatternedLine::suits(axes[1], kWhole, step)) return shuffle_each_row;
  if (PatternedLine::suits(axes[0], axes[1], step)) return shuffle_short_rows;
#endif
  return nullptr;
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(shuffled_copy);

PlaneCopy find_shuffled_copy(size_t item, const StridedCopy::Axis* axes) {
  return HWY_DYNAMIC_DISPATCH(shuffled_copy)(item, axes);
}

}  // namespace headrace::numeric
#endif
