#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/numeric/loop_families.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/cast_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// Compilers vectorise bytes more readily than bools.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <typename To, typename From>
HWY_INLINE Stored<To> convert(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != 0 ? 1 : 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_unsigned_v<To>) {
    constexpr auto kMost = static_cast<From>(std::numeric_limits<To>::max());
    const From raised = value > 0 ? value : 0;  // NaN gives 0
    return static_cast<To>(static_cast<int32_t>(raised < kMost ? raised : kMost));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr To kMost = std::numeric_limits<To>::max();
    constexpr auto kLeast = static_cast<From>(std::numeric_limits<To>::min());
    constexpr From kPastMost = static_cast<From>((kMost >> 1) + 1) * 2;  // a power of two, and so exact
    const From raised = value < kLeast ? kLeast : value;
    const auto whole = static_cast<To>(raised < kPastMost ? raised : 0);  // NaN gives 0
    return value >= kPastMost ? kMost : whole;
  } else if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, double>) {
    // AVX2 has no instruction for this. Each half becomes the low bits of a power of two, and only the sum is
    // rounded.
    const auto bits = static_cast<uint64_t>(value);
    const double high = std::bit_cast<double>(bits >> 32 ^ 0x4530000080000000) - (0x1p84 + 0x1p63 + 0x1p52);
    return high + std::bit_cast<double>((bits & 0xffffffff) | 0x4330000000000000);
  } else {
    return static_cast<To>(value);
  }
}

// These four give the bits of the types' own conversions, many values at a time.
void widen(const BFloat16* from, float* to, size_t count) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) to[i] = std::bit_cast<float>(uint32_t{from[i].bits} << 16);
}

void narrow(const float* from, BFloat16* to, size_t count) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<uint32_t>(from[i]);
    to[i].bits = std::isnan(from[i]) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
}

// On other targets Highway's float16 conversions may truncate. NaNs are left to the scalar code, because the
// CPU treats their payloads differently.
constexpr bool kHasFloat16Instructions = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;
constexpr hn::ScalableTag<float> kFloats;
constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalves;

void widen(const Float16* from, float* to, size_t count) {
  size_t i = 0;
  for (; kHasFloat16Instructions && i + hn::Lanes(kFloats) <= count; i += hn::Lanes(kFloats)) {
    const auto values =
        hn::PromoteTo(kFloats, hn::LoadU(kHalves, reinterpret_cast<const hwy::float16_t*>(from + i)));
    if (!hn::AllFalse(kFloats, hn::IsNaN(values))) break;
    hn::StoreU(values, kFloats, to + i);
  }
  for (; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

void narrow(const float* from, Float16* to, size_t count) {
  size_t i = 0;
  for (; kHasFloat16Instructions && i + hn::Lanes(kFloats) <= count; i += hn::Lanes(kFloats)) {
    const auto values = hn::LoadU(kFloats, from + i);
    if (!hn::AllFalse(kFloats, hn::IsNaN(values))) break;
    hn::StoreU(hn::DemoteTo(kHalves, values), kHalves, reinterpret_cast<hwy::float16_t*>(to + i));
  }
  for (; i < count; ++i) to[i] = Float16(from[i]);
}

template <typename From, typename To>
HWY_NOINLINE void cast_values(const From* from, Stored<To>* to, size_t count) {
  if constexpr (kIsHalf<From> && std::is_same_v<To, float>) {
    widen(from, to, count);
  } else if constexpr (std::is_same_v<From, float> && kIsHalf<To>) {
    narrow(from, to, count);
  } else if constexpr (kIsHalf<From> || kIsHalf<To>) {
    constexpr size_t kPiece = 256;
    float floats[kPiece];
    for (size_t first = 0; first < count; first += kPiece) {
      const size_t length = std::min(kPiece, count - first);
      cast_values<From, float>(from + first, floats, length);
      cast_values<float, To>(floats, to + first, length);
    }
  } else {
    if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, float>) {
      uint64_t beyond = 0;
#pragma omp simd reduction(| : beyond)
      for (size_t i = 0; i < count; ++i) {
        beyond |= (static_cast<uint64_t>(from[i]) + 0x80000000) >> 32;
        to[i] = static_cast<float>(static_cast<int32_t>(from[i]));
      }
      if (beyond == 0) return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; ++i) to[i] = convert<To>(from[i]);
  }
}

template <typename From, typename To>
void cast(const void* const* operands, void* out, size_t count) {
  cast_values<From, To>(static_cast<const From*>(operands[0]), static_cast<Stored<To>*>(out), count);
}

template <typename From>
Loop cast_from(DType to) {
  // Between integers the target's sign makes no difference to the bits.
  constexpr bool kWraps = std::is_integral_v<From>;
  return visit_dtype(to, []<typename To>(std::type_identity<To>) -> Loop {
    if constexpr (std::is_same_v<To, BytesView>) {
      return nullptr;
    } else if constexpr (kWraps && std::is_integral_v<To> && std::is_signed_v<To> && sizeof(To) <= 2) {
      return cast<From, std::make_unsigned_t<To>>;
    } else {
      return cast<From, To>;
    }
  });
}

template <Scalar F>
void on_pixels(const void* const* operands, void* result, size_t count) {
  const auto* pixels = static_cast<const uint8_t*>(operands[0]);
  const auto* right = static_cast<const float*>(operands[1]);
  auto* out = static_cast<float*>(result);
  size_t i = 0;
  const auto run = [&](auto d) HWY_ATTR {
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      const auto narrow = hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), pixels + i);
      const auto a = hn::ConvertTo(d, hn::PromoteTo(hn::Rebind<int32_t, decltype(d)>(), narrow));
      const auto b = hn::LoadU(d, right + i);
      if constexpr (F == Scalar::Add) hn::StoreU(hn::Add(a, b), d, out + i);
      if constexpr (F == Scalar::Subtract) hn::StoreU(hn::Sub(a, b), d, out + i);
      if constexpr (F == Scalar::Multiply) hn::StoreU(hn::Mul(a, b), d, out + i);
      if constexpr (F == Scalar::Divide) hn::StoreU(hn::Div(a, b), d, out + i);
    }
  };
  run(hn::ScalableTag<float>());
  run(hn::CappedTag<float, 1>());
}

}  // namespace

Loop pixel_loop(Scalar function) {
  if (function == Scalar::Add) return on_pixels<Scalar::Add>;
  if (function == Scalar::Subtract) return on_pixels<Scalar::Subtract>;
  if (function == Scalar::Multiply) return on_pixels<Scalar::Multiply>;
  return function == Scalar::Divide ? on_pixels<Scalar::Divide> : nullptr;
}

Loop cast_loop(DType from, DType to) {
  return visit_dtype(from, [to]<typename From>(std::type_identity<From>) -> Loop {
    if constexpr (!std::is_same_v<From, BytesView>) return cast_from<Stored<From>>(to);
    return nullptr;
  });
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(cast_loop);
HWY_EXPORT(pixel_loop);

Loop find_pixel_loop(Scalar function) { return HWY_DYNAMIC_DISPATCH(pixel_loop)(function); }

Loop find_cast_loop(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(cast_loop)(from, to); }

}  // namespace headrace::numeric
#endif
