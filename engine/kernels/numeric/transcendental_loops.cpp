#include <algorithm>
#include <cfloat>
#include <cmath>

#include <bit>
#include "kernels/numeric/loop_families.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/transcendental_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

template <Scalar F>
double exactly(double x) {
  using enum Scalar;
  if constexpr (F == Exp) return std::exp(x);
  if constexpr (F == Log) return std::log(x);
  if constexpr (F == Log2) return std::log2(x);
  if constexpr (F == Log10) return std::log10(x);
  if constexpr (F == Log1p) return std::log1p(x);
  if constexpr (F == Sin) return std::sin(x);
  if constexpr (F == Cos) return std::cos(x);
  if constexpr (F == Tan) return std::tan(x);
  if constexpr (F == Arctan) return std::atan(x);
  if constexpr (F == Tanh) return std::tanh(x);
  if constexpr (F == Sigmoid) return 1 / (1 + std::exp(-x));
}

template <Scalar F>
HWY_INLINE Vector quickly(Vector x) {
  const Floats d;
  if constexpr (F == Scalar::Exp) return hn::Exp(d, x);
  if constexpr (F == Scalar::Log) return hn::Log(d, x);
  if constexpr (F == Scalar::Log2) {  // the exponent is added apart, so that powers of two are exact
    const hn::RebindToSigned<Floats> whole;
    const auto bits = hn::BitCast(whole, x);
    const auto exponent =
        hn::ShiftRight<23>(hn::Sub(bits, hn::Set(whole, std::bit_cast<int32_t>(0.70710678F))));
    const Vector near_one = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    return hn::Add(hn::ConvertTo(d, exponent), hn::Log2(d, near_one));
  }
  if constexpr (F == Scalar::Log10) return hn::Log10(d, x);
  if constexpr (F == Scalar::Log1p) return hn::Log1p(d, x);
  if constexpr (F == Scalar::Sin) return hn::Sin(d, x);
  if constexpr (F == Scalar::Cos) return hn::Cos(d, x);
  if constexpr (F == Scalar::Tan) return hn::Div(hn::Sin(d, x), hn::Cos(d, x));
  if constexpr (F == Scalar::Arctan) return hn::Atan(d, x);
  if constexpr (F == Scalar::Tanh) return hn::Tanh(d, x);
  if constexpr (F == Scalar::Sigmoid) {
    return hn::Div(hn::Set(d, 1), hn::Add(hn::Set(d, 1), hn::Exp(d, hn::Neg(x))));
  }
}

struct Interval {
  float low;
  float high;
};

// Where Highway's approximations hold. Other values, NaN among them, go to the C library one at a time.
constexpr Interval trusted(Scalar function) {
  switch (function) {
    case Scalar::Log:
    case Scalar::Log2:
    case Scalar::Log10:
      return {FLT_MIN, FLT_MAX};
    case Scalar::Log1p:
      return {FLT_EPSILON - 1, FLT_MAX};
    case Scalar::Sin:
    case Scalar::Cos:
    case Scalar::Tan:
      return {-39000, 39000};
    case Scalar::Arctan:
      return {-FLT_MAX, FLT_MAX};
    case Scalar::Tanh:
      return {-40, 40};
    default:
      return {-87, 87};
  }
}

// Where the result has reached its limit, as for the logarithm of silence or the exponential of a masked
// score.
constexpr Interval flat(Scalar function) {
  if (function == Scalar::Log || function == Scalar::Log10) return {0, 0};
  if (function == Scalar::Exp || function == Scalar::Sigmoid) return {-INFINITY, -104};
  return {1, 0};
}

template <Scalar F>
HWY_INLINE void one_vector(const float* in, float* out) {
  constexpr Interval kTrusted = trusted(F);
  const Floats d;
  const Vector x = hn::LoadU(d, in);
  const auto within = [&](Interval range) HWY_ATTR {
    return hn::And(hn::Ge(x, hn::Set(d, range.low)), hn::Le(x, hn::Set(d, range.high)));
  };
  const auto inside = within(kTrusted);
  const Vector limit = hn::Set(d, F == Scalar::Log || F == Scalar::Log10 ? -INFINITY : 0);
  hn::StoreU(hn::IfThenElse(inside, quickly<F>(hn::IfThenElse(inside, x, hn::Set(d, 1))), limit), d, out);
  if (HWY_LIKELY(hn::AllTrue(d, hn::Or(inside, within(flat(F)))))) return;
  float values[hn::MaxLanes(d)];
  hn::StoreU(x, d, values);
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    const bool done = values[i] >= kTrusted.low && values[i] <= kTrusted.high;
    if (!done) out[i] = static_cast<float>(exactly<F>(values[i]));
  }
}

template <Scalar F>
void floats(const void* const* operands, void* result, size_t count) {
  const auto* in = static_cast<const float*>(operands[0]);
  auto* out = static_cast<float*>(result);
  const size_t lanes = hn::Lanes(Floats());
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) one_vector<F>(in + i, out + i);
  if (i == count) return;
  // The tail takes the same instructions, so that a value's place never changes its result.
  float tail[hn::MaxLanes(Floats())];
  std::fill_n(tail, lanes, 1.0F);
  std::copy(in + i, in + count, tail);
  one_vector<F>(tail, tail);
  std::copy_n(tail, count - i, out + i);
}

// In doubles, so that the result is all but correctly rounded. Results that are zero, undefined or near
// the ends of the range come from the C library.
void powers(const void* const* operands, void* result, size_t count) {
  constexpr size_t kPiece = 64;
  const hn::CappedTag<double, 8> d;
  for (size_t first = 0; first < count; first += kPiece) {
    const float* bases = static_cast<const float*>(operands[0]) + first;
    const float* exponents = static_cast<const float*>(operands[1]) + first;
    const size_t length = std::min(kPiece, count - first);
    double logs[kPiece];
    double values[kPiece];
    std::fill(logs + length, logs + kPiece, 1);
    std::fill(values + length, values + kPiece, 1);
#pragma omp simd
    for (size_t i = 0; i < length; ++i) {
      const bool is_whole = std::floor(exponents[i]) == exponents[i];
      logs[i] = is_whole ? std::abs(bases[i]) : bases[i];
      values[i] = exponents[i];
    }
    // Apart, the two loops are short enough for the CPU to overlap several passes of each.
    for (size_t i = 0; i < length; i += hn::Lanes(d)) {
      const auto base = hn::LoadU(d, logs + i);
      const auto is_positive = hn::And(hn::Gt(base, hn::Zero(d)), hn::Le(base, hn::Set(d, FLT_MAX)));
      const auto log =
          hn::Mul(hn::Log(d, hn::IfThenElse(is_positive, base, hn::Set(d, 1))), hn::LoadU(d, values + i));
      hn::StoreU(hn::IfThenElse(is_positive, log, hn::Set(d, FLT_MAX)), d, logs + i);
    }
    bool all_usual = true;
    for (size_t i = 0; i < length; i += hn::Lanes(d)) {
      const auto log = hn::LoadU(d, logs + i);
      const auto is_usual = hn::Lt(hn::Abs(log), hn::Set(d, 87));
      all_usual &= hn::AllTrue(d, is_usual);
      hn::StoreU(hn::IfThenElseZero(is_usual, hn::Exp(d, hn::IfThenElseZero(is_usual, log))), d, values + i);
    }
    float found[kPiece];  // the result may be in an operand's place
#pragma omp simd
    for (size_t i = 0; i < length; ++i) {
      const float half = exponents[i] / 2;
      const auto size = static_cast<float>(values[i]);
      found[i] = std::floor(half) == half ? size : std::copysign(size, bases[i]);
    }
    for (size_t i = 0; !all_usual && i < length; ++i) {
      if (values[i] == 0) found[i] = std::pow(bases[i], exponents[i]);
    }
    std::copy_n(found, length, static_cast<float*>(result) + first);
  }
}

template <Scalar F>
void doubles(const void* const* operands, void* out, size_t count) {
  const auto* in = static_cast<const double*>(operands[0]);
  std::transform(in, in + count, static_cast<double*>(out), exactly<F>);
}

template <Scalar F>
Loop loop_of(DType dtype) {
  if (dtype == DType::Float32) return floats<F>;
  return dtype == DType::Float64 ? doubles<F> : nullptr;
}

}  // namespace

Loop transcendental_loop(Scalar function, DType dtype) {
  switch (function) {
    case Scalar::Exp:
      return loop_of<Scalar::Exp>(dtype);
    case Scalar::Log:
      return loop_of<Scalar::Log>(dtype);
    case Scalar::Log10:
      return loop_of<Scalar::Log10>(dtype);
    case Scalar::Log1p:
      return loop_of<Scalar::Log1p>(dtype);
    case Scalar::Sin:
      return loop_of<Scalar::Sin>(dtype);
    case Scalar::Cos:
      return loop_of<Scalar::Cos>(dtype);
    case Scalar::Log2:
      return loop_of<Scalar::Log2>(dtype);
    case Scalar::Tan:
      return loop_of<Scalar::Tan>(dtype);
    case Scalar::Arctan:
      return loop_of<Scalar::Arctan>(dtype);
    case Scalar::Tanh:
      return loop_of<Scalar::Tanh>(dtype);
    case Scalar::Sigmoid:
      return loop_of<Scalar::Sigmoid>(dtype);
    default:
      return function == Scalar::Power && dtype == DType::Float32 ? powers : nullptr;
  }
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(transcendental_loop);

Loop find_transcendental_loop(Scalar function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(transcendental_loop)(function, dtype);
}

}  // namespace headrace::numeric
#endif
