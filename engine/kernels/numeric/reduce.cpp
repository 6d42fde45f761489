#include "kernels/numeric/reduce.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Total = std::conditional_t<std::is_floating_point_v<T>, T, uint64_t>;

template <typename T>
HWY_INLINE Total<T> sum_of_few(const T* values, size_t length) {
  Total<T> total = 0;
  size_t i = 0;
  if constexpr (std::is_floating_point_v<T>) {
    const hn::CappedTag<T, 8> d;
    const size_t lanes = hn::Lanes(d);
    if (length >= 2 * lanes) {
      auto even = hn::LoadU(d, values);
      auto odd = hn::LoadU(d, values + lanes);
      for (i = 2 * lanes; i + 2 * lanes <= length; i += 2 * lanes) {
        even = hn::Add(even, hn::LoadU(d, values + i));
        odd = hn::Add(odd, hn::LoadU(d, values + i + lanes));
      }
      total = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
    }
    for (; i < length; ++i) total += values[i];
  } else {
#pragma omp simd reduction(+ : total)
    for (i = 0; i < length; ++i) total += static_cast<uint64_t>(int64_t{values[i]});
  }
  return total;
}

// Long float sums are added in halves, which keeps the rounding error logarithmic in the length.
constexpr size_t kLongestRun = 512;

template <typename T>
Total<T> sum_in_halves(const T* values, size_t length) {
  if (length <= kLongestRun) return sum_of_few(values, length);
  const size_t half = length / 32 * 16;
  return sum_in_halves(values, half) + sum_in_halves(values + half, length - half);
}

// Adds up `length` rows of `width` values, which start `inner` apart.
constexpr size_t kPanel = 256;

template <typename T>
void sum_columns(const T* rows, size_t length, size_t inner, size_t width, Total<T>* totals) {
  if (std::is_floating_point_v<T> && length > kLongestRun) {
    Total<T> rest[kPanel];
    sum_columns(rows, length / 2, inner, width, totals);
    sum_columns(rows + length / 2 * inner, length - length / 2, inner, width, rest);
    for (size_t i = 0; i < width; ++i) totals[i] += rest[i];
    return;
  }
  std::fill_n(totals, width, 0);
  for (size_t row = 0; row < length; ++row, rows += inner) {
#pragma omp simd
    for (size_t i = 0; i < width; ++i) totals[i] += static_cast<Total<T>>(+rows[i]);
  }
}

template <typename T>
void sum(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* totals = static_cast<Total<T>*>(out);
  for (size_t group = 0; group < outer; ++group, values += length * inner, totals += inner) {
    if (inner == 1) {
      *totals = length <= kLongestRun ? sum_of_few(values, length) : sum_in_halves(values, length);
      continue;
    }
    for (size_t first = 0; first < inner; first += kPanel) {
      sum_columns(values + first, length, inner, std::min(kPanel, inner - first), totals + first);
    }
  }
}

template <bool kLargest, typename T>
HWY_INLINE bool beats(T challenger, T best) {
  const bool further = kLargest ? challenger > best : challenger < best;
  if constexpr (std::is_floating_point_v<T>) return further || (std::isnan(challenger) && !std::isnan(best));
  return further;
}

template <bool kLargest, typename T>
HWY_INLINE void extremes_of_columns(const T* rows, size_t length, size_t width, T* best) {
  std::copy_n(rows, width, best);
  for (size_t row = 1; row < length; ++row) {
    rows += width;
#pragma omp simd
    for (size_t i = 0; i < width; ++i) best[i] = beats<kLargest>(rows[i], best[i]) ? rows[i] : best[i];
  }
}

template <bool kLargest, typename T>
T extreme_of_run(const T* values, size_t length) {
  constexpr size_t kWidth = 64 / sizeof(T);
  T best = values[0];
  size_t done = 0;
  if (length >= 2 * kWidth) {
    T partial[kWidth];
    extremes_of_columns<kLargest>(values, length / kWidth, kWidth, partial);
    for (const T value : partial) best = beats<kLargest>(value, best) ? value : best;
    done = length / kWidth * kWidth;
  }
  for (; done < length; ++done) best = beats<kLargest>(values[done], best) ? values[done] : best;
  return best;
}

template <bool kLargest, typename T>
void extreme(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* best = static_cast<T*>(out);
  for (size_t group = 0; group < outer; ++group, values += length * inner, best += inner) {
    if (inner == 1) {
      *best = extreme_of_run<kLargest>(values, length);
    } else {
      extremes_of_columns<kLargest>(values, length, inner, best);
    }
  }
}

template <bool kLargest, typename T>
void place_of_extreme(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* places = static_cast<int64_t*>(out);
  for (size_t group = 0; group < outer; ++group, values += length * inner) {
    for (size_t column = 0; column < inner; ++column) {
      size_t place = 0;
      T best = values[column];
      for (size_t i = 1; i < length; ++i) {
        if (beats<kLargest>(values[i * inner + column], best)) {
          best = values[i * inner + column];
          place = i;
        }
      }
      *places++ = static_cast<int64_t>(place);
    }
  }
}

template <typename T>
ReduceLoop loop_of(Reduction reduction) {
  constexpr ReduceLoop kLoops[] = {sum<T>, extreme<false, T>, extreme<true, T>, place_of_extreme<false, T>,
                                   place_of_extreme<true, T>};
  return kLoops[static_cast<size_t>(reduction)];
}

}  // namespace

ReduceLoop reduce_loop(Reduction reduction, DType dtype) {
  return visit_dtype(dtype, [reduction]<typename T>(std::type_identity<T>) -> ReduceLoop {
    if constexpr (std::is_arithmetic_v<T>)
      return loop_of<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>(reduction);
    return nullptr;
  });
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(reduce_loop);

ReduceLoop find_reduce_loop(Reduction reduction, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(reduce_loop)(reduction, dtype);
}

}  // namespace headrace::numeric
#endif
