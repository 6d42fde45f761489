#include "function/ops/roll.h"

#include "core/work.h"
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

Tensor RollPatch::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const Tensor& batch = inputs[0];
  Tensor result = call.allocate(batch.dtype(), batch.shape());
  if (result.count() == 0) return result;

  Shape sizes = batch.shape().without_leading();
  const numeric::Strides strides = numeric::contiguous_strides(sizes);
  size_t corner = 0;
  for (const int side : {0, 1}) {
    const int64_t start = inputs[1 + 2 * side].values<int64_t>()[0];
    sizes[axis - 1 + side] = inputs[2 + 2 * side].values<int64_t>()[0] - start;
    corner += start * strides[axis - 1 + side] * size_of(batch.dtype());
  }
  const numeric::StridedCopy paste(batch.dtype(), sizes, strides, strides);
  const int64_t count = batch.shape()[0];
  for (int64_t image = 0; image < count; ++image) {
    throw_if_cancelled();
    copy_values(batch.row(image), result.row(image));
    paste(batch.row((image + count - 1) % count).data() + corner, result.row(image).data() + corner);
  }
  return result;
}

}  // namespace headrace::fn
