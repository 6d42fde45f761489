#include "kernels/text/integers.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/text/integers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::scan::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

IntegersRead read_short_integers(Cells /*cells*/, int64_t count, int64_t* out) {
  std::fill_n(out, count, kNotRead);
  return {};
}

#else

// Each lane has a cell's first eight letters. Neighbouring digits are joined in three steps, each twice as
// wide.
IntegersRead read_short_integers(Cells cells, int64_t count, int64_t* out) {
  constexpr int64_t kMostLanes = 8;
  const hn::CappedTag<uint64_t, kMostLanes> tag;
  const hn::Repartition<uint8_t, decltype(tag)> bytes;
  const hn::Repartition<uint16_t, decltype(tag)> pairs;
  const hn::Repartition<uint32_t, decltype(tag)> halves;
  HWY_ALIGN uint64_t words[kMostIntegersAtOnce + kMostLanes];
  HWY_ALIGN uint64_t bounds[kMostIntegersAtOnce + kMostLanes];
#pragma GCC unroll 4
  for (int64_t index = 0; index < count; ++index, cells.bounds += cells.stride) {
    uint64_t both = 0;
    std::memcpy(&both, cells.bounds, sizeof both);
    bounds[index] = both;
    std::memcpy(&words[index], cells.text + static_cast<uint32_t>(both), sizeof words[0]);
  }
  std::fill_n(words + count, kMostLanes, 0);
  std::fill_n(bounds + count, kMostLanes, 0);

  const auto zero = hn::Zero(tag);
  const auto one = hn::Set(tag, 1);
  const auto first_byte = hn::Set(tag, 0xff);
  auto read = zero;
  auto negatives = zero;
  auto size_bits = zero;
  for (int64_t index = 0; index < count; index += static_cast<int64_t>(hn::Lanes(tag))) {
    const auto both = hn::Load(tag, bounds + index);
    const auto size =
        hn::Sub(hn::Sub(hn::ShiftRight<32>(both), hn::And(both, hn::Set(tag, UINT32_MAX))), one);
    auto word = hn::Xor(hn::Load(tag, words + index), hn::Set(tag, 0x3030303030303030));
    const auto negative = hn::VecFromMask(tag, hn::Eq(hn::And(word, first_byte), hn::Set(tag, '-' ^ '0')));
    word = hn::Shr(word, hn::And(negative, hn::Set(tag, 8)));
    const auto digits = hn::Add(size, negative);
    const auto is_code = hn::AndNot(hn::Eq(digits, one), hn::Eq(hn::And(word, first_byte), zero));
    word = hn::Shl(word, hn::And(hn::ShiftLeft<3>(hn::Sub(zero, digits)), hn::Set(tag, 63)));
    const auto bad_size = hn::ShiftRight<3>(hn::Or(hn::Sub(digits, one), hn::Sub(size, one)));
    const auto bad_letters = hn::BitCast(tag, hn::SaturatedSub(hn::BitCast(bytes, word), hn::Set(bytes, 9)));
    const auto flaws = hn::Or(hn::Or(bad_size, bad_letters), hn::VecFromMask(tag, is_code));
    const auto is_good = hn::VecFromMask(tag, hn::Eq(flaws, zero));

    const auto twos = hn::ShiftRight<8>(hn::Mul(hn::BitCast(pairs, word), hn::Set(pairs, 10 * 0x100 + 1)));
    const auto fours =
        hn::ShiftRight<16>(hn::Mul(hn::BitCast(halves, twos), hn::Set(halves, 100 * 0x10000 + 1)));
    const auto value =
        hn::Add(hn::MulEven(fours, hn::Set(halves, 10000)), hn::ShiftRight<32>(hn::BitCast(tag, fours)));
    read = hn::Sub(read, is_good);
    negatives = hn::Or(negatives, hn::And(is_good, negative));
    size_bits = hn::Or(size_bits, hn::And(is_good, value));
    hn::Store(hn::IfVecThenElse(is_good, hn::Sub(hn::Xor(value, negative), negative),
                                hn::Set(tag, static_cast<uint64_t>(kNotRead))),
              tag, words + index);
  }
  std::memcpy(out, words, count * sizeof *out);
  return {static_cast<int64_t>(hn::GetLane(hn::SumOfLanes(tag, read))),
          !hn::AllTrue(tag, hn::Eq(negatives, zero)), hn::GetLane(hn::MaxOfLanes(tag, size_bits))};
}

#endif

}  // namespace headrace::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::scan {

HWY_EXPORT(read_short_integers);

IntegersRead read_short_integers(Cells cells, int64_t count, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(read_short_integers)(cells, count, out);
}

}  // namespace headrace::scan
#endif
