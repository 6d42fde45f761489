#include "kernels/numeric/random_fill.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/random_fill.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// RandomKey::block(), with a block in each 64-bit lane. Only a lane's low half means anything.
void random_blocks(RandomKey key, uint64_t position, uint64_t first, size_t count, uint32_t* words) {
  size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::CappedTag<uint64_t, 8> d;
  const hn::Repartition<uint32_t, decltype(d)> halves;
  const size_t lanes = hn::Lanes(d);
  // A round waits for the one before, so several vectors go side by side.
  constexpr size_t kVectors = 3;
  for (; done + kVectors * lanes <= count; done += kVectors * lanes) {
    hn::Vec<decltype(d)> x[kVectors][4];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      x[v][0] = hn::Set(d, position);
      x[v][1] = hn::Set(d, position >> 32);
      x[v][2] = hn::Add(hn::Iota(d, 0), hn::Set(d, first + done + v * lanes));
      x[v][3] = hn::ShiftRight<32>(x[v][2]);
    }
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; ++round) {
      const auto key0 = hn::Set(d, key.bits() + round * uint64_t{0x9E3779B9});
      const auto key1 = hn::Set(d, (key.bits() >> 32) + round * uint64_t{0xBB67AE85});
#pragma GCC unroll 4
      for (auto& own : x) {
        const auto product0 = hn::MulEven(hn::BitCast(halves, own[0]), hn::Set(halves, 0xD2511F53));
        const auto product1 = hn::MulEven(hn::BitCast(halves, own[2]), hn::Set(halves, 0xCD9E8D57));
        own[0] = hn::Xor(hn::ShiftRight<32>(product1), hn::Xor(own[1], key0));
        own[2] = hn::Xor(hn::ShiftRight<32>(product0), hn::Xor(own[3], key1));
        own[1] = product1;
        own[3] = product0;
      }
    }
    const auto pair = [&](auto low, auto high) HWY_ATTR {
      return hn::BitCast(d,
                         hn::OddEven(hn::BitCast(halves, hn::ShiftLeft<32>(high)), hn::BitCast(halves, low)));
    };
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      hn::StoreInterleaved2(pair(x[v][0], x[v][1]), pair(x[v][2], x[v][3]), d,
                            reinterpret_cast<uint64_t*>(words + 4 * (done + v * lanes)));
    }
  }
#endif
  for (; done < count; ++done) std::ranges::copy(key.block(position, first + done), words + 4 * done);
}

// A seed must keep giving the C library's values. The vector functions are within a few units of a double's
// last place, so they round to the same float unless the value is all but midway between two.
void standard_normals(const uint32_t* words, size_t count, float* out) {
  constexpr size_t kPiece = 64;
  constexpr double kDoubt = 1e-12;
  const hn::CappedTag<double, 8> d;
  for (size_t length = 0; count > 0; count -= length, words += 2 * length, out += length) {
    length = std::min(count, kPiece);
    double values[kPiece];
    double angles[kPiece];
    std::fill(values + length, values + kPiece, 1);
    std::fill(angles + length, angles + kPiece, 1);
#pragma omp simd
    for (size_t i = 0; i < length; ++i) {
      values[i] = open_unit(words[2 * i]);
      angles[i] = 2 * std::numbers::pi * open_unit(words[2 * i + 1]);
    }
    for (size_t i = 0; i < length; i += hn::Lanes(d))
      hn::StoreU(hn::Mul(hn::Set(d, -2), hn::Log(d, hn::LoadU(d, values + i))), d, values + i);
    for (size_t i = 0; i < length; i += hn::Lanes(d))
      hn::StoreU(hn::Mul(hn::Sqrt(hn::LoadU(d, values + i)), hn::Cos(d, hn::LoadU(d, angles + i))), d,
                 values + i);
    int doubtful = 0;
#pragma omp simd reduction(| : doubtful)
    for (size_t i = 0; i < length; ++i) {
      out[i] = static_cast<float>(values[i] * (1 + kDoubt));
      doubtful |= static_cast<int>(out[i] != static_cast<float>(values[i] * (1 - kDoubt)));
    }
    for (size_t i = 0; doubtful != 0 && i < length; ++i)
      out[i] = static_cast<float>(standard_normal(words[2 * i], words[2 * i + 1]));
  }
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(random_blocks);
HWY_EXPORT(standard_normals);

void random_blocks(RandomKey key, uint64_t position, uint64_t first, size_t count, uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(random_blocks)(key, position, first, count, words);
}

double standard_normal(uint32_t radius_bits, uint32_t angle_bits) {
  return std::sqrt(-2 * std::log(open_unit(radius_bits))) *
         std::cos(2 * std::numbers::pi * open_unit(angle_bits));
}

void standard_normals(const uint32_t* words, size_t count, float* out) {
  if (count == 1) return void(*out = static_cast<float>(standard_normal(words[0], words[1])));
  HWY_DYNAMIC_DISPATCH(standard_normals)(words, count, out);
}

}  // namespace headrace::numeric
#endif
