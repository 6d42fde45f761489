#pragma once

#include "core/data/tensor.h"

namespace headrace::image {

inline constexpr int64_t kMaxPixels = int64_t{1} << 28;
inline constexpr int kMaxSide = 1'000'000;

struct Size {
  int height = 0;
  int width = 0;

  int64_t pixels() const { return int64_t{height} * width; }
  bool empty() const { return height <= 0 || width <= 0; }
  bool operator==(const Size&) const = default;
};

// Throws Error past kMaxPixels or kMaxSide.
Size checked_size(int64_t height, int64_t width);

struct Rect {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;

  static Rect all_of(Size size) { return {0, 0, size.height, size.width}; }

  int bottom() const { return top + height; }
  int right() const { return left + width; }
  Size size() const { return {height, width}; }
  bool empty() const { return size().empty(); }
  bool operator==(const Rect&) const = default;
};

// Rows of interleaved channels. They lie within a Buffer, whose padding lets kernels read past a row's end.
struct Image {
  std::byte* data = nullptr;
  Size size;
  int channels = 1;
  DType dtype = DType::UInt8;
  size_t stride = 0;  // bytes from one row to the next
  BufferPtr owner;    // none when the pixels are borrowed

  static Image allocate(Size size, int channels, DType dtype = DType::UInt8);
  // Borrows a tensor of shape [height, width] or [height, width, channels]. Throws Error past the limits.
  static Image of(const Tensor& tensor);

  size_t pixel_bytes() const { return channels * size_of(dtype); }
  size_t row_bytes() const { return size.width * pixel_bytes(); }
  template <typename T = uint8_t>
  T* row(int y) const {
    return reinterpret_cast<T*>(data + y * stride);
  }
  Image part(const Rect& rect) const;
};

// Checks for cancellation only after every so many bytes of work, so it is cheap enough to call for each row.
class CancelCheck {
 public:
  void after(size_t bytes) {
    unchecked_ += bytes;
    if (unchecked_ > kInterval) check();
  }

 private:
  static constexpr size_t kInterval = size_t{1} << 19;

  void check();

  size_t unchecked_ = 0;
};

}  // namespace headrace::image
