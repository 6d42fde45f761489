#include "function/ops/roll.h"

#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {

Tensor Roll::run(Inputs inputs, const Invocation& call) const {
  const Tensor& x = *inputs[0];
  Tensor result = call.allocate(x.dtype(), x.shape().without_leading());
  if (result.count() == 0) return result;

  // When all rows have the same shift, one pair of copies serves them all.
  const std::span<const int64_t> shifts = inputs[1]->values<int64_t>();
  const numeric::Strides from = numeric::broadcast_strides(x.shape(), result.shape());
  const numeric::Strides to = numeric::contiguous_strides(result.shape());
  const int64_t length = result.shape()[axis + 1];
  const size_t width = size_of(x.dtype());
  Shape sizes = result.shape();
  if (shifts.size() > 1) sizes[0] = 1;
  for (int64_t row = 0; row < std::ssize(shifts); ++row) {
    const auto copy = [&](int64_t first, int64_t count, int64_t place) {
      sizes[axis + 1] = count;
      numeric::StridedCopy(x.dtype(), sizes, from, to)(
          x.data() + (row * from[0] + first * from[axis + 1]) * width,
          result.data() + (row * to[0] + place * to[axis + 1]) * width);
    };
    const int64_t shift = (shifts[row] % length + length) % length;
    copy(0, length - shift, shift);
    copy(length - shift, shift, 0);
  }
  return result;
}

}  // namespace headrace::fn
