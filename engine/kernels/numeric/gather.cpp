#include "kernels/numeric/gather.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "kernels/numeric/reduce.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Returns how many it did. A shuffle looks in 16 entries, and gives 0 for a negative position. So each half
// of the table is stored as differences between such slices, and a position adds up those that it reaches.
size_t look_up_bytes(const uint8_t* table, const uint8_t* positions, size_t count, uint8_t* out) {
  size_t done = 0;
  if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
    const hn::ScalableTag<int8_t> d;
    alignas(16) int8_t differences[256];
    for (int i = 0; i < 256; ++i)
      differences[i] = static_cast<int8_t>(table[i] ^ (i % 128 < 16 ? 0 : table[i - 16]));
    for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d)) {
      auto low = hn::LoadU(d, reinterpret_cast<const int8_t*>(positions) + done);
      auto high = hn::Xor(low, hn::Set(d, -128));
      auto sum = hn::Zero(d);
#pragma GCC unroll 8
      for (int slice = 0; slice < 128; slice += 16) {
        sum = hn::Xor(sum,
                      hn::Xor(hn::TableLookupBytesOr0(hn::LoadDup128(d, differences + slice), low),
                              hn::TableLookupBytesOr0(hn::LoadDup128(d, differences + 128 + slice), high)));
        low = hn::SaturatedSub(low, hn::Set(d, 16));
        high = hn::SaturatedSub(high, hn::Set(d, 16));
      }
      hn::StoreU(sum, d, reinterpret_cast<int8_t*>(out) + done);
    }
  }
  return done;
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(look_up_bytes);

namespace {

// A constant size lets memcpy become one or two moves.
template <size_t kItem, typename Position>
void gather_items(std::span<const Position> positions, int64_t stride, const std::byte* from, std::byte* to) {
  const auto copy = [&](int64_t step) {
#pragma GCC unroll 8
    for (const Position position : positions) {
      std::memcpy(to, from + position * step, kItem);
      to += kItem;
    }
  };
  stride == kItem ? copy(kItem) : copy(stride);
}

// Two moves, which overlap, for an item of between one and two times kHalf bytes.
template <size_t kHalf, typename Position>
void gather_in_halves(std::span<const Position> positions, int64_t stride, size_t item, const std::byte* from,
                      std::byte* to) {
  for (const Position position : positions) {
    std::memcpy(to, from + position * stride, kHalf);
    std::memcpy(to + item - kHalf, from + position * stride + item - kHalf, kHalf);
    to += item;
  }
}

}  // namespace

template <typename Position>
Gather<Position>::Gather(std::span<const Position> positions, int64_t stride, size_t item, int64_t uses)
    : positions_(positions), stride_(stride), item_(item) {
  if (uses < 4 || stride != static_cast<int64_t>(item)) return;
  constexpr size_t kLeastRun = 8;
  size_t taken = 0;
  for (size_t first = 0, end = 1; end <= positions.size(); ++end) {
    if (end < positions.size() && positions[end] == positions[end - 1] + 1) continue;
    if (end - first >= kLeastRun) {
      stretches_.push_back({positions.subspan(taken, first - taken), false});
      stretches_.push_back({positions.subspan(first, end - first), true});
      taken = end;
    }
    first = end;
  }
  stretches_.push_back({positions.subspan(taken), false});
}

template <typename Position>
void Gather<Position>::operator()(const std::byte* from, std::byte* to) const {
  if (stretches_.empty()) return copy_each(positions_, from, to);
  for (const auto& [positions, is_contiguous] : stretches_) {
    if (is_contiguous) {
      std::memcpy(to, from + positions[0] * stride_, positions.size() * item_);
    } else {
      copy_each(positions, from, to);
    }
    to += positions.size() * item_;
  }
}

template <typename Position>
void Gather<Position>::copy_each(std::span<const Position> positions, const std::byte* from,
                                 std::byte* to) const {
  if constexpr (sizeof(Position) == 1) {
    if (item_ == 1 && stride_ == 1 && positions.size() >= 1024) {
      std::array<uint8_t, 256> table{};
      std::memcpy(table.data(), from, largest_of(positions) + 1);
      const size_t done = HWY_DYNAMIC_DISPATCH(look_up_bytes)(
          table.data(), positions.data(), positions.size(), reinterpret_cast<uint8_t*>(to));
      positions = positions.subspan(done);
      to += done;
    }
  }
  if (item_ == 1) return gather_items<1>(positions, stride_, from, to);
  if (item_ == 4) return gather_items<4>(positions, stride_, from, to);
  if (item_ == 8) return gather_items<8>(positions, stride_, from, to);
  switch (std::bit_ceil(item_)) {
    case 2:
    case 4:
      return gather_in_halves<2>(positions, stride_, item_, from, to);
    case 8:
      return gather_in_halves<4>(positions, stride_, item_, from, to);
    case 16:
      return gather_in_halves<8>(positions, stride_, item_, from, to);
    case 32:
      return gather_in_halves<16>(positions, stride_, item_, from, to);
    case 64:
      return gather_in_halves<32>(positions, stride_, item_, from, to);
    default:
      for (const Position position : positions) {
        std::memcpy(to, from + position * stride_, item_);
        to += item_;
      }
  }
}

template class Gather<uint8_t>;
template class Gather<int64_t>;

}  // namespace headrace::numeric
#endif
