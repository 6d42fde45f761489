#include "core/data/tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace {

Tensor Tensor::empty(DType dtype, const Shape& shape) {
  assert(std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= 0; }));
  const int64_t count = shape.count();
  if (count > kMaxTensorBytes / static_cast<int64_t>(size_of(dtype))) {
    fail("a {} tensor is too large: the limit is {}.", to_string(TensorType{dtype, shape}),
         format_bytes(kMaxTensorBytes));
  }
  auto buffer = std::make_shared<Buffer>(count * size_of(dtype));
  std::byte* data = buffer->data();
  if (dtype == DType::Bytes) std::memset(data, 0, buffer->size());
  return {dtype, shape, std::move(buffer), data};
}

Tensor Tensor::of_bytes(std::span<const Bytes> values) {
  Tensor tensor = empty(DType::Bytes, {std::ssize(values)});
  std::ranges::transform(values, tensor.values<BytesView>().begin(),
                         [](const Bytes& value) { return BytesView(value); });
  tensor.keep_contents();
  return tensor;
}

// It changes nothing if all is kept already, so that it is safe on a tensor that threads share.
void Tensor::keep_contents() const {
  if (dtype_ != DType::Bytes) return;
  std::array<const Buffer*, 32> recent{};
  const Buffer* last = nullptr;
  for (const BytesView& value : values<BytesView>()) {
    Buffer* buffer = value.owner();
    // Short and long values mix at random, so this takes one branch for both.
    if ((static_cast<int>(buffer == nullptr) | static_cast<int>(buffer == last)) >
        static_cast<int>(value.is_deferred())) [[likely]]
      continue;
    last = buffer;
    const Buffer*& seen = recent[reinterpret_cast<uintptr_t>(buffer) * 0x9e3779b97f4a7c15 >> 59];
    if (std::exchange(seen, buffer) != buffer) {
      if (!owner_->contents) owner_->contents = std::make_unique<Buffer::Contents>();
      if (const auto [place, added] = owner_->contents->buffers.try_emplace(buffer); added)
        place->second = buffer->shared_from_this();
    }
    if (value.is_deferred() && !owner_->contents->has_deferred) owner_->contents->has_deferred = true;
  }
}

size_t Tensor::contents_bytes() const {
  if (dtype_ != DType::Bytes || !owner_->contents) return 0;
  size_t total = 0;
  for (const BytesView& value : values<BytesView>()) total += value.referred_bytes();
  return total;
}

bool Tensor::has_deferred() const {
  return dtype_ == DType::Bytes && owner_->contents && owner_->contents->has_deferred &&
         std::ranges::any_of(values<BytesView>(), &BytesView::is_deferred);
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

void copy_values(const Tensor& from, const Tensor& to) {
  assert(from.dtype() == to.dtype() && from.count() == to.count());
  std::memcpy(to.data(), from.data(), from.byte_size());
  to.keep_contents();
}

Tensor loaded(const Tensor& tensor) {
  if (!tensor.has_deferred()) return tensor;
  std::vector<Bytes> contents;
  for (const BytesView& value : tensor.values<BytesView>()) {
    throw_if_cancelled();
    contents.push_back(value.loaded());
  }
  return Tensor::of_bytes(contents).reshaped(tensor.shape());
}

Tensor copy_of(const Tensor& tensor) {
  Tensor copy = Tensor::empty(tensor.dtype(), tensor.shape());
  copy_values(tensor, copy);
  return copy;
}

}  // namespace headrace
