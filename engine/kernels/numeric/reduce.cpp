#include "kernels/numeric/reduce.h"

#include <algorithm>
#include <bit>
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

// Columns are reduced this many at a time, so that their results stay in the first-level cache.
constexpr size_t kPanel = 512;

// How many narrow rows, such as pixels, to take as one wide row that fills the vectors; 1 for none.
constexpr size_t rows_to_fold(size_t length, size_t inner) {
  const size_t rows = inner <= kPanel / 16 ? std::bit_floor(kPanel / inner) : 1;
  return length >= 4 * rows ? rows : 1;
}

// Calls `loop` with the length as a constant, if it is as short as a pixel. The compiler then vectorises
// across the groups.
template <typename Loop>
HWY_INLINE bool with_short_length(size_t length, const Loop& loop) {
  if (length == 2) loop(std::integral_constant<size_t, 2>());
  if (length == 3) loop(std::integral_constant<size_t, 3>());
  if (length == 4) loop(std::integral_constant<size_t, 4>());
  return length >= 2 && length <= 4;
}

// Long float sums are added in halves, which keeps the rounding error logarithmic in the length.
constexpr size_t kLongestRun = 512;

template <std::floating_point T>
HWY_INLINE T sum_of_few(const T* values, size_t length) {
  const hn::CappedTag<T, 8> d;
  const size_t lanes = hn::Lanes(d);
  T total = 0;
  size_t i = 0;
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
  return total;
}

template <std::floating_point T>
T sum_in_halves(const T* values, size_t length) {
  if (length <= kLongestRun) return sum_of_few(values, length);
  const size_t half = length / 32 * 16;
  return sum_in_halves(values, half) + sum_in_halves(values + half, length - half);
}

// Adds `length` rows of `width` values, which start `stride` apart, to the totals in order.
template <typename T, typename Sum>
HWY_INLINE void add_rows(const T* rows, size_t length, size_t stride, size_t width, Sum* totals) {
  const auto at = [&](size_t row, size_t i) { return static_cast<Sum>(+rows[row * stride + i]); };
  for (; length >= 4; length -= 4, rows += 4 * stride) {
#pragma omp simd
    for (size_t i = 0; i < width; ++i) totals[i] = totals[i] + at(0, i) + at(1, i) + at(2, i) + at(3, i);
  }
  for (; length > 0; --length, rows += stride) {
#pragma omp simd
    for (size_t i = 0; i < width; ++i) totals[i] += at(0, i);
  }
}

template <typename T>
void sum_columns(const T* rows, size_t length, size_t stride, size_t width, Total<T>* totals) {
  std::fill_n(totals, width, 0);
  if constexpr (std::is_floating_point_v<T>) {
    if (length <= kLongestRun) return add_rows(rows, length, stride, width, totals);
    T rest[kPanel];
    sum_columns(rows, length / 2, stride, width, totals);
    sum_columns(rows + length / 2 * stride, length - length / 2, stride, width, rest);
    add_rows(rest, 1, 0, width, totals);
  } else if constexpr (sizeof(T) <= 2) {
    // Twice the width holds this many rows, and a vector holds more of it.
    constexpr size_t kRows = size_t{1} << (8 * sizeof(T) - 1);
    for (size_t first = 0; first < length; first += kRows) {
      std::conditional_t<sizeof(T) == 1, int16_t, int32_t> partial[kPanel];
      std::fill_n(partial, width, 0);
      add_rows(rows + first * stride, std::min(kRows, length - first), stride, width, partial);
      add_rows(partial, 1, 0, width, totals);
    }
  } else {
    add_rows(rows, length, stride, width, totals);
  }
}

template <typename T>
HWY_INLINE void sum_group(const T* values, size_t length, size_t inner, Total<T>* totals) {
  if constexpr (std::is_floating_point_v<T>) {
    if (inner == 1)
      return void(*totals =
                      length <= kLongestRun ? sum_of_few(values, length) : sum_in_halves(values, length));
  } else if (const size_t fold = rows_to_fold(length, inner); fold > 1) {
    uint64_t folded[kPanel];
    sum_columns(values, length / fold, fold * inner, fold * inner, folded);
    sum_columns(values + length / fold * fold * inner, length % fold, inner, inner, totals);
    return add_rows(folded, fold, inner, inner, totals);
  } else if (inner == 1) {
    std::conditional_t<sizeof(T) <= 2, uint32_t, uint64_t> total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < length; ++i) total += +values[i];
    return void(*totals = static_cast<std::make_signed_t<decltype(total)>>(total));
  }
  for (size_t first = 0; first < inner; first += kPanel)
    sum_columns(values + first, length, inner, std::min(kPanel, inner - first), totals + first);
}

template <typename T>
void sum(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* totals = static_cast<Total<T>*>(out);
  const auto sum_short = [=](auto count) HWY_ATTR {
#pragma omp simd
    for (size_t group = 0; group < outer; ++group) {
      std::conditional_t<sizeof(T) == 1, int16_t, std::conditional_t<sizeof(T) == 2, int32_t, Total<T>>>
          total = 0;
#pragma GCC unroll 4
      for (size_t i = 0; i < count.value; ++i) total += +values[group * count.value + i];
      totals[group] = total;
    }
  };
  if (inner == 1 && with_short_length(length, sum_short)) return;
  for (size_t group = 0; group < outer; ++group)
    sum_group(values + group * length * inner, length, inner, totals + group * inner);
}

// It has no branches, so that the loops around it are vectorised.
template <bool kLargest, typename T>
HWY_INLINE bool beats(T challenger, T best) {
  if constexpr (std::is_floating_point_v<T>) {
    const int no_further = kLargest ? challenger <= best : challenger >= best;
    return (no_further | static_cast<int>(std::isnan(best))) == 0;
  }
  return kLargest ? challenger > best : challenger < best;
}

template <bool kLargest, typename T>
HWY_INLINE T winner(T challenger, T best) {
  return beats<kLargest>(challenger, best) ? challenger : best;
}

template <bool kLargest, typename T>
void challenge_with_rows(const T* rows, size_t length, size_t width, T* best) {
  for (; length > 0; --length, rows += width) {
#pragma omp simd
    for (size_t i = 0; i < width; ++i) best[i] = winner<kLargest>(rows[i], best[i]);
  }
}

template <typename T>
using Run = hn::CappedTag<T, 32 / sizeof(T)>;

template <bool kLargest, typename T>
HWY_INLINE size_t place_one_by_one(const T* values, size_t length) {
  size_t place = 0;
  T best = values[0];
  for (size_t i = 1; i < length; ++i) {
    place = beats<kLargest>(values[i], best) ? i : place;
    best = winner<kLargest>(values[i], best);
  }
  return place;
}

template <bool kLargest, typename T>
HWY_INLINE T extreme_of_run(const T* values, size_t length) {
  const Run<T> d;
  const size_t lanes = hn::Lanes(d);
  if (length < lanes) return values[place_one_by_one<kLargest>(values, length)];
  auto any_nan = hn::FirstN(d, 0);
  const auto further = [](auto a, auto b) HWY_ATTR { return kLargest ? hn::Max(a, b) : hn::Min(a, b); };
  const auto load = [&](size_t at) HWY_ATTR {
    const auto loaded = hn::LoadU(d, values + at);
    if constexpr (std::is_floating_point_v<T>) any_nan = hn::Or(any_nan, hn::IsNaN(loaded));
    return loaded;
  };
  auto best = load(length - lanes);
  size_t i = 0;
  for (; i + 4 * lanes <= length; i += 4 * lanes) {
    best = further(
        best, further(further(load(i), load(i + lanes)), further(load(i + 2 * lanes), load(i + 3 * lanes))));
  }
  for (; i + lanes < length; i += lanes) best = further(best, load(i));
  if (!hn::AllFalse(d, any_nan))
    return *std::find_if(values, values + length, [](T x) { return std::isnan(x); });
  if constexpr (sizeof(T) >= 4) {
    return hn::GetLane(kLargest ? hn::MaxOfLanes(d, best) : hn::MinOfLanes(d, best));
  } else {
    T each[hn::MaxLanes(d)];
    hn::StoreU(best, d, each);
    return kLargest ? *std::max_element(each, each + lanes) : *std::min_element(each, each + lanes);
  }
}

template <bool kLargest, typename T>
void extreme(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* best = static_cast<T*>(out);
  const auto of_short = [=](auto count) HWY_ATTR {
#pragma omp simd
    for (size_t group = 0; group < outer; ++group) {
      T own = values[group * count.value];
#pragma GCC unroll 4
      for (size_t i = 1; i < count.value; ++i) own = winner<kLargest>(values[group * count.value + i], own);
      best[group] = own;
    }
  };
  if (inner == 1 && with_short_length(length, of_short)) return;
  const size_t fold = rows_to_fold(length, inner);
  for (size_t group = 0; group < outer; ++group, values += length * inner, best += inner) {
    if (inner == 1) {
      *best = extreme_of_run<kLargest>(values, length);
      continue;
    }
    std::copy_n(values, inner, best);
    const size_t done = fold > 1 ? length / fold * fold : 1;
    if (fold > 1) {
      T folded[kPanel];
      std::copy_n(values, fold * inner, folded);
      challenge_with_rows<kLargest>(values, length / fold, fold * inner, folded);
      challenge_with_rows<kLargest>(folded, fold, inner, best);
    }
    challenge_with_rows<kLargest>(values + done * inner, length - done, inner, best);
  }
}

// Finding the extreme and then its first place is quicker than tracking both.
template <bool kLargest, typename T>
HWY_INLINE size_t place_in_run(const T* values, size_t length) {
  const Run<T> d;
  const size_t lanes = hn::Lanes(d);
  if (length >= lanes) {
    const auto best = hn::Set(d, extreme_of_run<kLargest>(values, length));
    for (size_t next = 0; next < length; next += lanes) {
      const size_t at = std::min(next, length - lanes);
      const auto found = hn::Eq(hn::LoadU(d, values + at), best);
      if (!hn::AllFalse(d, found)) return at + hn::FindFirstTrue(d, found);
    }
  }
  return place_one_by_one<kLargest>(values, length);  // a NaN equals nothing
}

template <bool kLargest, typename T>
void places_in_columns(const T* rows, size_t length, size_t stride, size_t width, int64_t* places) {
  T best[kPanel];
  std::copy_n(rows, width, best);
  std::fill_n(places, width, 0);
  for (size_t row = 1; row < length; ++row) {
    rows += stride;
#pragma omp simd
    for (size_t i = 0; i < width; ++i) {
      const int64_t before = places[i];
      places[i] = beats<kLargest>(rows[i], best[i]) ? static_cast<int64_t>(row) : before;
      best[i] = winner<kLargest>(rows[i], best[i]);
    }
  }
}

template <bool kLargest, typename T>
void place_of_extreme(const void* in, void* out, size_t outer, size_t length, size_t inner) {
  const auto* values = static_cast<const T*>(in);
  auto* places = static_cast<int64_t*>(out);
  for (size_t group = 0; group < outer; ++group, values += length * inner, places += inner) {
    if (inner == 1) {
      *places = static_cast<int64_t>(place_in_run<kLargest>(values, length));
      continue;
    }
    for (size_t first = 0; first < inner; first += kPanel)
      places_in_columns<kLargest>(values + first, length, inner, std::min(kPanel, inner - first),
                                  places + first);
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
