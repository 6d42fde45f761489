#include "kernels/numeric/matmul.h"

#include <algorithm>
#include <optional>

#include "core/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/numeric/matmul.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::numeric::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename V>
HWY_INLINE V add_product(V a, V b, V total) {
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(a, b, total);
  } else {
    return hn::Add(hn::Mul(a, b), total);
  }
}

// Two vectors' worth of columns. They start at 0 and `second`, and may overlap: that is how a width that is
// no multiple of the vector's is covered.
template <typename T>
struct Strip {
  T* start;
  size_t stride;
  size_t second;
};

// kRows rows of a strip of the result, held in registers throughout.
template <size_t kRows, typename D, typename T>
HWY_INLINE void tile(D d, const T* a, Strip<const T> b, Strip<T> out, size_t depth) {
  hn::Vec<D> left[kRows];
  hn::Vec<D> right[kRows];
#pragma GCC unroll 8
  for (size_t row = 0; row < kRows; ++row) left[row] = right[row] = hn::Zero(d);
  for (size_t k = 0; k < depth; ++k, b.start += b.stride) {
    const auto b_left = hn::LoadU(d, b.start);
    const auto b_right = hn::LoadU(d, b.start + b.second);
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      const auto factor = hn::Set(d, a[row * depth + k]);
      left[row] = add_product(factor, b_left, left[row]);
      right[row] = add_product(factor, b_right, right[row]);
    }
  }
#pragma GCC unroll 8
  for (size_t row = 0; row < kRows; ++row) {
    hn::StoreU(left[row], d, out.start + row * out.stride);
    hn::StoreU(right[row], d, out.start + row * out.stride + out.second);
  }
}

template <typename T, size_t kMostLanes>
void multiply(const T* a, const T* b, T* out, size_t rows, size_t depth, size_t columns) {
  const hn::CappedTag<T, kMostLanes> d;
  const size_t lanes = hn::Lanes(d);
  if constexpr (kMostLanes > 1) {
    if (columns < lanes) return multiply<T, kMostLanes / 2>(a, b, out, rows, depth, columns);
  }
  // A strip that many rows will read is copied together first, so that it stays in the cache.
  std::optional<Buffer> packed;
  if (rows >= 48 && depth * columns >= 4096) packed.emplace(depth * 2 * lanes * sizeof(T));
  for (size_t start = 0; start < columns; start += 2 * lanes) {
    const size_t first = std::min(start, columns - lanes);
    const size_t second = std::min(start + lanes, columns - lanes) - first;
    Strip<const T> strip{b + first, columns, second};
    if (packed) {
      T* copy = reinterpret_cast<T*>(packed->data());
      for (size_t k = 0; k < depth; ++k) {
        hn::StoreU(hn::LoadU(d, strip.start + k * columns), d, copy + 2 * k * lanes);
        hn::StoreU(hn::LoadU(d, strip.start + k * columns + second), d, copy + (2 * k + 1) * lanes);
      }
      strip = {copy, 2 * lanes, lanes};
    }
    const auto from_row = [&](size_t row) { return Strip<T>{out + row * columns + first, columns, second}; };
    size_t row = 0;
    constexpr size_t kRows = std::is_floating_point_v<T> ? 6 : 5;  // an integer product needs a register
    for (; row + kRows <= rows; row += kRows) tile<kRows>(d, a + row * depth, strip, from_row(row), depth);
    for (; row + 2 <= rows; row += 2) tile<2>(d, a + row * depth, strip, from_row(row), depth);
    for (; row < rows; ++row) tile<1>(d, a + row * depth, strip, from_row(row), depth);
  }
}

template <typename T>
T dot(const T* a, const T* b, size_t depth) {
  const hn::CappedTag<T, 8> d;
  auto totals = hn::Zero(d);
  size_t k = 0;
  for (; k + hn::Lanes(d) <= depth; k += hn::Lanes(d)) {
    totals = add_product(hn::LoadU(d, a + k), hn::LoadU(d, b + k), totals);
  }
  T total = hn::GetLane(hn::SumOfLanes(d, totals));
  for (; k < depth; ++k) total += a[k] * b[k];
  return total;
}

template <typename T>
void matmul(const void* left, const void* right, void* result, size_t rows, size_t depth, size_t columns) {
  const auto* a = static_cast<const T*>(left);
  const auto* b = static_cast<const T*>(right);
  auto* out = static_cast<T*>(result);
  if (columns != 1) return multiply<T, 64 / sizeof(T)>(a, b, out, rows, depth, columns);
  if (depth == 3) {  // weights for a pixel's colours
    const T weights[] = {b[0], b[1], b[2]};
#pragma omp simd
    for (size_t row = 0; row < rows; ++row)
      out[row] = 0 + a[3 * row] * weights[0] + a[3 * row + 1] * weights[1] + a[3 * row + 2] * weights[2];
    return;
  }
  for (size_t row = 0; row < rows; ++row) out[row] = dot(a + row * depth, b, depth);
}

// Before AVX-512 there is no vector multiplication of 64-bit integers.
void matmul_int64(const void* left, const void* right, void* result, size_t rows, size_t depth,
                  size_t columns) {
  const auto* a = static_cast<const uint64_t*>(left);
  const auto* b = static_cast<const uint64_t*>(right);
  auto* out = static_cast<uint64_t*>(result);
  for (size_t row = 0; row < rows; ++row, a += depth, out += columns) {
    std::fill_n(out, columns, 0);
    for (size_t k = 0; k < depth; ++k) {
      const uint64_t factor = a[k];
#pragma omp simd
      for (size_t column = 0; column < columns; ++column) out[column] += factor * b[k * columns + column];
    }
  }
}

}  // namespace

MatmulLoop matmul_loop(DType dtype) {
  switch (dtype) {
    case DType::Int32:
      return matmul<uint32_t>;
    case DType::Int64:
      return matmul_int64;
    case DType::Float32:
      return matmul<float>;
    case DType::Float64:
      return matmul<double>;
    default:
      return nullptr;
  }
}

}  // namespace headrace::numeric::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::numeric {

HWY_EXPORT(matmul_loop);

MatmulLoop find_matmul_loop(DType dtype) { return HWY_DYNAMIC_DISPATCH(matmul_loop)(dtype); }

}  // namespace headrace::numeric
#endif
