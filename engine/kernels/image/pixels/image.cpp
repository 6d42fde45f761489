#include "kernels/image/pixels/image.h"

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace::image {

Size checked_size(int64_t height, int64_t width) {
  if (height > kMaxSide || width > kMaxSide || height * width > kMaxPixels) {
    fail("an image {} high and {} wide is too large: the limit is {} pixels, and {} a side.",
         format_count(height), format_count(width), format_count(kMaxPixels), format_count(kMaxSide));
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

Image Image::allocate(Size size, int channels, DType dtype) {
  const Tensor tensor = Tensor::empty(dtype, {size.height, size.width, channels});
  const size_t stride = size_of(dtype) * channels * size.width;
  return {tensor.data(), size, channels, dtype, stride, tensor.owner()};
}

Image Image::of(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  assert(shape.rank() == 2 || shape.rank() == 3);
  const int64_t channels = shape.rank() == 3 ? shape[2] : 1;
  if (channels < 1 || channels > kMaxSide) {
    fail("an image has from 1 to {} channels, not {}.", format_count(kMaxSide), format_count(channels));
  }
  Image image{tensor.data(), checked_size(shape[0], shape[1]), static_cast<int>(channels), tensor.dtype()};
  image.stride = image.row_bytes();
  return image;
}

Image Image::part(const Rect& rect) const {
  assert(rect.top >= 0 && rect.left >= 0 && rect.bottom() <= size.height && rect.right() <= size.width);
  return {row<std::byte>(rect.top) + rect.left * pixel_bytes(), rect.size(), channels, dtype, stride, owner};
}

void CancelCheck::check() {
  unchecked_ = 0;
  throw_if_cancelled();
}

}  // namespace headrace::image
