#include "function/ops/shapes.h"

#include <algorithm>
#include <cstring>

#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

int64_t size_from_end(const Shape& shape, int back) {
  return back <= shape.rank() ? shape[shape.rank() - back] : 1;
}

}  // namespace

Shape shape_from(const std::vector<Setting>& sizes, Inputs inputs) {
  Shape shape;
  for (const Setting& setting : sizes) {
    const std::optional<int64_t> size = setting.read(inputs);
    if (size && *size < 0) fail("a size cannot be negative, but one is {}.", *size);
    shape.push_back(size.value_or(kUnknownSize));
  }
  return shape;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result;
  for (int back = std::max(a.rank(), b.rank()); back > 0; --back) {
    const int64_t left = size_from_end(a, back);
    const int64_t right = size_from_end(b, back);
    if (left != right && left != 1 && right != 1 && left != kUnknownSize && right != kUnknownSize)
      return std::nullopt;
    // A `?` beside a size other than 1 must turn out to be that size, or 1.
    result.push_back(left == 1 || (left == kUnknownSize && right != 1) ? right : left);
  }
  return result;
}

Shape broadcast_all(InputTypes types) {
  Shape result;
  for (const TensorType& type : types) {
    const std::optional<Shape> wider = broadcast(result, type.shape);
    if (!wider) {
      fail("shapes {} and {} do not fit together. Counting from the last axis, sizes must be equal or 1.",
           to_string(result), to_string(type.shape));
    }
    result = *wider;
  }
  return result;
}

bool broadcast_can_fail(InputTypes types) {
  for (int back = 1; back <= Shape::kMaxRank; ++back) {
    int wide = 0;
    bool unknown = false;
    for (const TensorType& type : types) {
      wide += size_from_end(type.shape, back) != 1 ? 1 : 0;
      unknown |= size_from_end(type.shape, back) == kUnknownSize;
    }
    if (unknown && wide > 1) return true;
  }
  return false;
}

Shape aligned(const Shape& rows, int element_rank) {
  Shape result{rows[0]};
  for (int axis = rows.rank() - 1; axis < element_rank; ++axis) result.push_back(1);
  for (int axis = 1; axis < rows.rank(); ++axis) result.push_back(rows[axis]);
  return result;
}

Tensor broadcast_rows(const Tensor& rows, const Shape& element_shape) {
  const Shape from = aligned(rows.shape(), element_shape.rank());
  const Shape to = element_shape.with_leading(from[0]);
  if (from == to) return rows.reshaped(to);
  Tensor result = Tensor::empty(rows.dtype(), to);
  numeric::StridedCopy(rows.dtype(), to, numeric::broadcast_strides(from, to),
                       numeric::contiguous_strides(to))(rows.data(), result.data());
  return result;
}

std::vector<TensorType> row_types(Inputs inputs) {
  std::vector<TensorType> types;
  types.reserve(inputs.size());
  for (const Tensor* input : inputs) types.push_back(row_type(*input));
  return types;
}

Tensor blank(const TensorType& type) {
  Shape shape;
  for (const int64_t size : type.shape) shape.push_back(std::max<int64_t>(size, 0));
  Tensor result = Tensor::empty(type.dtype, shape);
  if (type.dtype != DType::Bytes) std::memset(result.data(), 0, result.byte_size());
  return result;
}

}  // namespace headrace::fn
