#pragma once

#include <cstddef>
#include <span>

#include "core/data/dtype.h"

namespace headrace::numeric {

enum class Reduction : uint8_t { Sum, Min, Max, ArgMin, ArgMax };

// Reduces the middle axis of `in[outer][length][inner]`. The order of a float sum depends only on `length`
// and `inner`. Sums of integers and bools are int64, as positions are; all but Sum need a length above 0. A
// NaN wins every comparison.
using ReduceLoop = void (*)(const void* in, void* out, size_t outer, size_t length, size_t inner);

// Null for float16, bfloat16 and bytes.
ReduceLoop find_reduce_loop(Reduction reduction, DType dtype);

// Of one or more values.
template <typename T>
T largest_of(std::span<const T> values) {
  T largest{};
  find_reduce_loop(Reduction::Max, dtype_of<T>())(values.data(), &largest, 1, values.size(), 1);
  return largest;
}

template <typename T>
T least_of(std::span<const T> values) {
  T least{};
  find_reduce_loop(Reduction::Min, dtype_of<T>())(values.data(), &least, 1, values.size(), 1);
  return least;
}

}  // namespace headrace::numeric
