#include "core/data/tensor.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace {
namespace {

void destroy_bytes_values(Buffer& buffer) {
  std::destroy_n(reinterpret_cast<Bytes*>(buffer.data()), buffer.size() / sizeof(Bytes));
}

}  // namespace

Tensor Tensor::empty(DType dtype, const Shape& shape) {
  assert(std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= 0; }));
  const int64_t count = shape.count();
  if (count > kMaxTensorBytes / static_cast<int64_t>(size_of(dtype))) {
    fail("a {} tensor is too large: the limit is {}.", to_string(TensorType{dtype, shape}),
         format_bytes(kMaxTensorBytes));
  }
  const bool holds_bytes = dtype == DType::Bytes;
  auto buffer =
      std::make_shared<Buffer>(count * size_of(dtype), holds_bytes ? destroy_bytes_values : nullptr);
  std::byte* data = buffer->data();
  if (holds_bytes) std::uninitialized_default_construct_n(reinterpret_cast<Bytes*>(data), count);
  return {dtype, shape, std::move(buffer), data};
}

size_t Tensor::row_bytes() const {
  size_t bytes = size_of(dtype_);
  for (int axis = 1; axis < shape_.rank(); ++axis) bytes *= shape_[axis];
  return bytes;
}

Tensor Tensor::rows(int64_t first, int64_t count) const {
  assert(first >= 0 && count >= 0 && first + count <= shape_[0]);
  Tensor view(dtype_, shape_, owner_, data_ + first * row_bytes());
  view.shape_[0] = count;
  return view;
}

Tensor Tensor::row(int64_t index) const {
  assert(index >= 0 && index < shape_[0]);
  return {dtype_, shape_.without_leading(), owner_, data_ + index * row_bytes()};
}

Tensor Tensor::reshaped(const Shape& shape) const {
  assert(shape.count() == count());
  return {dtype_, shape, owner_, data_};
}

void copy_values(DType dtype, const std::byte* from, std::byte* to, size_t byte_size) {
  if (dtype == DType::Bytes) {
    std::copy_n(reinterpret_cast<const Bytes*>(from), byte_size / sizeof(Bytes),
                reinterpret_cast<Bytes*>(to));
  } else {
    std::memcpy(to, from, byte_size);
  }
}

void copy_values(const Tensor& from, const Tensor& to) {
  assert(from.dtype() == to.dtype() && from.count() == to.count());
  copy_values(from.dtype(), from.data(), to.data(), from.byte_size());
}

Tensor loaded(const Tensor& tensor) {
  if (tensor.dtype() != DType::Bytes) return tensor;
  const auto values = tensor.values<Bytes>();
  if (std::none_of(values.begin(), values.end(), [](const Bytes& value) { return value.is_deferred(); })) {
    return tensor;
  }
  Tensor result = Tensor::empty(DType::Bytes, tensor.shape());
  std::transform(values.begin(), values.end(), result.values<Bytes>().begin(), [](const Bytes& value) {
    throw_if_cancelled();
    return value.loaded();
  });
  return result;
}

}  // namespace headrace
