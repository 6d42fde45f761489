#pragma once

#include <cassert>
#include <span>

#include "core/data/bytes.h"
#include "core/data/signature.h"

namespace headrace {

inline constexpr int64_t kMaxTensorBytes = int64_t{16} << 30;

// A contiguous row-major array. Copies and views share memory, so only the code that creates it may write to
// it.
class Tensor {
 public:
  Tensor() = default;
  // A view of memory that `owner` keeps alive.
  Tensor(DType dtype, const Shape& shape, BufferPtr owner, std::byte* data)
      : dtype_(dtype), shape_(shape), owner_(std::move(owner)), data_(data) {}

  // Numbers are uninitialised, bytes values empty. Throws Error past kMaxTensorBytes.
  static Tensor empty(DType dtype, const Shape& shape);

  template <typename T>
  static Tensor of(const Shape& shape, std::initializer_list<T> values) {
    if constexpr (std::is_same_v<T, Bytes>) {
      return of_bytes(values).reshaped(shape);
    } else {
      Tensor tensor = empty(dtype_of<T>(), shape);
      assert(tensor.count() == static_cast<int64_t>(values.size()));
      T* out = tensor.values<T>().data();
      for (const T& value : values) *out++ = value;
      if constexpr (std::is_same_v<T, BytesView>) tensor.keep_contents();
      return tensor;
    }
  }
  static Tensor of_bytes(std::span<const Bytes> values);
  template <typename T>
  static Tensor scalar(T value) {
    return of<T>({}, {std::move(value)});
  }

  bool defined() const { return data_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  TensorType type() const { return {dtype_, shape_}; }
  int64_t count() const { return shape_.count(); }
  size_t byte_size() const { return count() * size_of(dtype_); }
  std::byte* data() const { return data_; }
  const BufferPtr& owner() const { return owner_; }

  template <typename T>
  std::span<T> values() const {
    assert(dtype_ == dtype_of<T>());
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(count())};
  }

  // Makes it keep alive what its bytes values refer to. Whoever writes such values calls this afterwards,
  // while that is still alive. It does nothing for numbers.
  void keep_contents() const;
  // How much its bytes values take in other buffers, not counting deferred ones.
  size_t contents_bytes() const;
  bool has_deferred() const;

  // Views along the first axis.
  Tensor rows(int64_t first, int64_t count) const;
  Tensor row(int64_t index) const;
  size_t row_bytes() const;
  Tensor reshaped(const Shape& shape) const;

 private:
  DType dtype_ = DType::UInt8;
  Shape shape_;
  BufferPtr owner_;
  std::byte* data_ = nullptr;
};

// One of some values of any type, as a Number. Bytes give 0.
template <typename Number = double>
Number number_at(DType dtype, const std::byte* values, int64_t index = 0) {
  return visit_dtype(dtype, [&]<typename T>(std::type_identity<T> /*type*/) -> Number {
    if constexpr (std::is_same_v<T, BytesView>) {
      return 0;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<Number>(reinterpret_cast<const T*>(values)[index]);
    } else {
      return static_cast<float>(reinterpret_cast<const T*>(values)[index]);
    }
  });
}
template <typename Number = double>
Number number_at(const Tensor& tensor, int64_t index) {
  return number_at<Number>(tensor.dtype(), tensor.data(), index);
}

// Both tensors must have the same type and number of values.
void copy_values(const Tensor& from, const Tensor& to);
Tensor copy_of(const Tensor& tensor);

// The same tensor, with its deferred bytes read.
Tensor loaded(const Tensor& tensor);

}  // namespace headrace
