#include "kernels/image/pixels/bands.h"

#include <cmath>
#include <limits>

#include "core/error.h"
#include "kernels/image/pixels/color_kernels.h"

namespace headrace::image {
namespace {

// Calls `visitor(T())` with one of the types that files store and decoding gives.
template <typename Visitor>
void visit_sample_type(DType dtype, Visitor visitor) {
  visit_dtype(dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, int64_t>)
      visitor(T());
  });
}

template <typename T>
T grey_of(const T* rgb) {
  if constexpr (std::is_same_v<T, uint8_t>) return luma(rgb);
  double grey = 0;
  for (int colour = 0; colour < 3; ++colour)
    grey += static_cast<double>(rgb[colour]) * kLumaWeights[colour] / 65536;
  return static_cast<T>(std::is_integral_v<T> ? std::round(grey) : grey);
}

template <typename T>
void convert_row(const T* in, int from, int width, T* out, int to) {
  if (to == 1) {
    for (; width > 0; --width, in += from) *out++ = from < 3 ? *in : grey_of(in);
    return;
  }
  const int step = from < 3 ? 0 : 1;
  for (; width > 0; --width, in += from, out += to) {
    for (int colour = 0; colour < 3; ++colour) out[colour] = in[colour * step];
    if (to == 4) out[3] = from == 2 ? in[1] : std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
  }
}

template <typename From, typename To>
bool holds(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    return true;
  } else {
    const auto wide = static_cast<std::conditional_t<std::is_integral_v<From>, int32_t, double>>(+value);
    return wide >= +std::numeric_limits<To>::min() && wide <= +std::numeric_limits<To>::max() &&
           (std::is_integral_v<From> || wide == std::floor(wide));
  }
}

}  // namespace

Image with_channels(const Image& image, int channels) {
  if (image.channels == channels) return image;
  Image out = Image::allocate(image.size, channels, image.dtype);
  visit_sample_type(image.dtype, [&]<typename T>(T /*type*/) {
    CancelCheck cancel;
    for (int y = 0; y < image.size.height; ++y, cancel.after(image.row_bytes()))
      convert_row(image.row<T>(y), image.channels, image.size.width, out.row<T>(y), channels);
  });
  return out;
}

Image converted(const Image& image, DType dtype, std::string_view remedy) {
  Image out = Image::allocate(image.size, image.channels, dtype);
  visit_sample_type(image.dtype, [&]<typename From>(From /*type*/) {
    visit_sample_type(dtype, [&]<typename To>(To /*type*/) {
      CancelCheck cancel;
      for (int y = 0; y < image.size.height; ++y, cancel.after(image.row_bytes())) {
        To* next = out.row<To>(y);
        for (const From value : std::span(image.row<From>(y), image.row_bytes() / sizeof(From))) {
          if (!holds<From, To>(value))
            fail("this file stores {}, which {} cannot hold. {}", +value, name_of(dtype), remedy);
          *next++ = static_cast<To>(+value);
        }
      }
    });
  });
  return out;
}

}  // namespace headrace::image
