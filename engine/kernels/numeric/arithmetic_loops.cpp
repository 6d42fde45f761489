// Plain loops, which the compiler vectorises once for each instruction set that Highway dispatches to.
#include <cfloat>
#include <cmath>

#include "kernels/numeric/loop_families.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/arithmetic_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

template <typename T>
constexpr bool kIsFloat = std::is_floating_point_v<T>;

// The type in which T's arithmetic wraps, instead of being undefined on overflow.
template <typename T>
using Wrapping = std::conditional_t<kIsFloat<T>, T, std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

template <typename T>
HWY_INLINE T floor_divide(T a, T b) {
  if constexpr (kIsFloat<T>) {
    if (b == 0) return a / b;
    const T remainder = std::fmod(a, b);
    const T whole = (a - remainder) / b - (remainder != 0 && (b < 0) != (remainder < 0) ? 1 : 0);
    return whole == 0 ? std::copysign(T{0}, a / b) : std::floor(whole + T{0.5});
  } else if constexpr (sizeof(T) < 8) {
    // Exact at this width, and unlike integer division it has a vector instruction.
    using Exact = std::conditional_t<sizeof(T) < 4, float, double>;
    const bool multiplies = b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1));
    const Exact quotient = std::floor(static_cast<Exact>(a) / static_cast<Exact>(multiplies ? 1 : b));
    return static_cast<T>(static_cast<uint32_t>(static_cast<int32_t>(quotient)) *
                          static_cast<uint32_t>(multiplies ? b : 1));
  } else {
    if (b == 0 || b == -1) return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
    return a / b - (a % b != 0 && (a ^ b) < 0 ? 1 : 0);
  }
}

template <typename T>
HWY_INLINE T modulo(T a, T b) {
  if constexpr (kIsFloat<T>) {
    const T remainder = std::fmod(a, b);
    if (remainder == 0) return std::copysign(T{0}, b);
    return (b < 0) != (remainder < 0) ? remainder + b : remainder;
  } else {
    using W = Wrapping<T>;
    return b == 0
               ? 0
               : static_cast<T>(static_cast<W>(a) - static_cast<W>(floor_divide(a, b)) * static_cast<W>(b));
  }
}

template <typename T>
HWY_INLINE T power(T base, T exponent) {
  if constexpr (kIsFloat<T>) {
    return std::pow(base, exponent);
  } else {
    if (exponent < 0) return 0;
    uint64_t result = 1;
    auto square = static_cast<uint64_t>(int64_t{base});
    for (auto rest = static_cast<uint64_t>(int64_t{exponent}); rest != 0; rest >>= 1, square *= square) {
      if ((rest & 1) != 0) result *= square;
    }
    return static_cast<T>(result);
  }
}

template <Scalar F, typename T>
HWY_INLINE T apply(T a) {
  using enum Scalar;
  if constexpr (F == Negate) return static_cast<T>(-static_cast<Wrapping<T>>(a));
  if constexpr (F == Invert) return static_cast<T>(~a);
  if constexpr (F == Abs && kIsFloat<T>) return std::abs(a);
  if constexpr (F == Abs && !kIsFloat<T>) return a < 0 ? apply<Negate>(a) : a;
  if constexpr (F == Sqrt) return std::sqrt(a);
  if constexpr (F == Floor) return std::floor(a);
  if constexpr (F == Ceil) return std::ceil(a);
  if constexpr (F == Round) return std::nearbyint(a);
}

template <Scalar F, typename T>
HWY_INLINE auto apply(T a, T b) {
  using enum Scalar;
  using W = Wrapping<T>;
  constexpr W kBits = sizeof(T) * 8;
  if constexpr (F == Add) return static_cast<T>(static_cast<W>(a) + static_cast<W>(b));
  if constexpr (F == Subtract) return static_cast<T>(static_cast<W>(a) - static_cast<W>(b));
  if constexpr (F == Multiply) return static_cast<T>(static_cast<W>(a) * static_cast<W>(b));
  if constexpr (F == Divide) return a / b;
  if constexpr (F == FloorDivide) return floor_divide(a, b);
  if constexpr (F == Modulo) return modulo(a, b);
  if constexpr (F == Power) return power(a, b);
  // A NaN on either side is the answer, as in NumPy.
  if constexpr (F == Minimum) return a < b || (kIsFloat<T> && std::isnan(a)) ? a : b;
  if constexpr (F == Maximum) return a > b || (kIsFloat<T> && std::isnan(a)) ? a : b;
  if constexpr (F == And) return static_cast<T>(a & b);
  if constexpr (F == Or) return static_cast<T>(a | b);
  if constexpr (F == Xor) return static_cast<T>(a ^ b);
  if constexpr (F == ShiftLeft) return static_cast<T>(static_cast<W>(b) < kBits ? static_cast<W>(a) << b : 0);
  if constexpr (F == ShiftRight) return static_cast<T>(static_cast<W>(b) < kBits ? a >> b : (a < 0 ? -1 : 0));
  if constexpr (F == Equal) return static_cast<uint8_t>(a == b);
  if constexpr (F == NotEqual) return static_cast<uint8_t>(a != b);
  if constexpr (F == Less) return static_cast<uint8_t>(a < b);
  if constexpr (F == LessEqual) return static_cast<uint8_t>(a <= b);
}

template <Scalar F, typename T>
void unary(const void* const* operands, void* out, size_t count) {
  const auto* a = static_cast<const T*>(operands[0]);
  auto* result = static_cast<T*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) result[i] = apply<F>(a[i]);
}

template <Scalar F, typename T>
void binary(const void* const* operands, void* out, size_t count) {
  const auto* a = static_cast<const T*>(operands[0]);
  const auto* b = static_cast<const T*>(operands[1]);
  auto* result = static_cast<decltype(apply<F>(T{}, T{}))*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) result[i] = apply<F>(a[i], b[i]);
}

// Most int64 values are small, and division is then several times as fast.
template <Scalar F>
void divide_wide(const void* const* operands, void* out, size_t count) {
  const auto* a = static_cast<const int64_t*>(operands[0]);
  const auto* b = static_cast<const int64_t*>(operands[1]);
  constexpr uint64_t kLimit = 1 << 30;
  uint64_t sizes = 0;
#pragma omp simd reduction(| : sizes)
  for (size_t i = 0; i < count; ++i) sizes |= (a[i] + kLimit) | (b[i] + kLimit);
  if (sizes >= 2 * kLimit) return binary<F, int64_t>(operands, out, count);
  auto* result = static_cast<int64_t*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i)
    result[i] = apply<F>(static_cast<int32_t>(a[i]), static_cast<int32_t>(b[i]));
}

// Doubles give a float's exact remainder while the quotient is small, and unlike fmod they are vectorised.
void float_modulo(const void* const* operands, void* out, size_t count) {
  const auto* a = static_cast<const float*>(operands[0]);
  const auto* b = static_cast<const float*>(operands[1]);
  int unusual = 0;
#pragma omp simd reduction(| : unusual)
  for (size_t i = 0; i < count; ++i)
    unusual |= static_cast<int>(!(std::abs(a[i]) / 0x1p24F < std::abs(b[i]))) |
               static_cast<int>(std::abs(b[i]) > FLT_MAX);
  if (unusual != 0) return binary<Scalar::Modulo, float>(operands, out, count);
  auto* result = static_cast<float*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const double divisor = b[i];
    result[i] = std::copysign(static_cast<float>(a[i] - std::floor(a[i] / divisor) * divisor), b[i]);
  }
}

template <typename T>
void choose(const void* const* operands, void* out, size_t count) {
  const auto* condition = static_cast<const uint8_t*>(operands[0]);
  const auto* a = static_cast<const T*>(operands[1]);
  const auto* b = static_cast<const T*>(operands[2]);
  auto* result = static_cast<T*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const T yes = a[i];
    const T no = b[i];
    result[i] = condition[i] != 0 ? yes : no;
  }
}

void invert_bools(const void* const* operands, void* out, size_t count) {
  const auto* a = static_cast<const uint8_t*>(operands[0]);
  auto* result = static_cast<uint8_t*>(out);
#pragma omp simd
  for (size_t i = 0; i < count; ++i) result[i] = a[i] ^ 1;
}

template <typename T>
Loop loop_of(Scalar function) {
  using enum Scalar;
  // Where the sign makes no difference to the bits, signed and unsigned types share a loop.
  using Bits = std::conditional_t<kIsFloat<T>, T, hwy::MakeUnsigned<T>>;
  if constexpr (kIsFloat<T>) {
    if (function == Sqrt) return unary<Sqrt, T>;
    if (function == Floor) return unary<Floor, T>;
    if (function == Ceil) return unary<Ceil, T>;
    if (function == Round) return unary<Round, T>;
    if (function == Divide) return binary<Divide, T>;
  } else {
    if (function == Invert) return unary<Invert, Bits>;
    if (function == And) return binary<And, Bits>;
    if (function == Or) return binary<Or, Bits>;
    if (function == Xor) return binary<Xor, Bits>;
    if (function == ShiftLeft) return binary<ShiftLeft, Bits>;
    if (function == ShiftRight) return binary<ShiftRight, T>;
  }
  if constexpr (std::is_same_v<T, int64_t>) {
    if (function == FloorDivide) return divide_wide<FloorDivide>;
    if (function == Modulo) return divide_wide<Modulo>;
  }
  if (std::is_same_v<T, float> && function == Modulo) return float_modulo;
  if (function == Negate) return unary<Negate, Bits>;
  if (function == Abs) return unary<Abs, T>;
  if (function == Add) return binary<Add, Bits>;
  if (function == Subtract) return binary<Subtract, Bits>;
  if (function == Multiply) return binary<Multiply, Bits>;
  if (function == FloorDivide) return binary<FloorDivide, T>;
  if (function == Modulo) return binary<Modulo, T>;
  if (function == Power) return binary<Power, T>;
  if (function == Minimum) return binary<Minimum, T>;
  if (function == Maximum) return binary<Maximum, T>;
  if (function == Equal) return binary<Equal, Bits>;
  if (function == NotEqual) return binary<NotEqual, Bits>;
  if (function == Less) return binary<Less, T>;
  if (function == LessEqual) return binary<LessEqual, T>;
  return function == Where ? choose<Bits> : nullptr;
}

Loop bool_loop(Scalar function) {
  if (function == Scalar::Invert) return invert_bools;
  return function >= Scalar::Minimum && function != Scalar::ShiftLeft && function != Scalar::ShiftRight
             ? loop_of<uint8_t>(function)
             : nullptr;
}

}  // namespace

Loop arithmetic_loop(Scalar function, DType dtype) {
  return visit_dtype(dtype, [function]<typename T>(std::type_identity<T>) -> Loop {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) return loop_of<T>(function);
    return std::is_same_v<T, bool> ? bool_loop(function) : nullptr;
  });
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(arithmetic_loop);

Loop find_arithmetic_loop(Scalar function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(arithmetic_loop)(function, dtype);
}

}  // namespace headrace::numeric
#endif
