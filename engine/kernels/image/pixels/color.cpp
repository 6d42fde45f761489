#include "kernels/image/pixels/color.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/image/pixels/color_kernels.h"

namespace headrace::image {
namespace {

template <typename Action>
void for_each_pixel(const Image& from, const Image& to, Action action) {
  const int from_step = from.channels;
  const int to_step = to.channels;
  CancelCheck cancel;
  for (int y = 0; y < from.size.height; ++y) {
    const uint8_t* in = from.row(y);
    uint8_t* out = to.row(y);
    for (int left = from.size.width; left > 0; --left, in += from_step, out += to_step) action(in, out);
    cancel.after(from.row_bytes());
  }
}

// `fill_base(y, base)` sets what row `y` is blended with.
template <typename FillBase>
void blend_rows(const Image& image, float factor, FillBase fill_base) {
  const auto blend_row = color_kernels().blend_row;
  std::vector<uint8_t> base(image.row_bytes());
  CancelCheck cancel;
  for (int y = 0; y < image.size.height; ++y) {
    uint8_t* row = image.row(y);
    fill_base(y, base.data());
    for (size_t alpha = 3; image.channels == 4 && alpha < base.size(); alpha += 4) base[alpha] = row[alpha];
    blend_row(base.data(), factor, base.size(), row);
    cancel.after(base.size());
  }
}

void blend_with_grey(const Image& image, int grey, float factor) {
  blend_rows(image, factor, [&](int y, uint8_t* base) {
    if (y == 0) std::fill_n(base, image.row_bytes(), grey);
  });
}

void edit_bits(const Image& image, uint8_t kept, uint8_t toggled, uint8_t threshold) {
  CancelCheck cancel;
  for (int y = 0; y < image.size.height; ++y, cancel.after(image.row_bytes()))
    color_kernels().edit_bits_row(kept, toggled, threshold, image.row_bytes(), image.channels, image.row(y));
}

}  // namespace

Image copy_of(const Image& image) {
  Image copy = Image::allocate(image.size, image.channels);
  for (int y = 0; y < image.size.height; ++y) std::copy_n(image.row(y), image.row_bytes(), copy.row(y));
  return copy;
}

Image rgb_from_inks(const Image& inks) {
  Image out = Image::allocate(inks.size, 3);
  for_each_pixel(inks, out, [](const uint8_t* cmyk, uint8_t* rgb) {
    for (int channel = 0; channel < 3; ++channel) rgb[channel] = (cmyk[channel] * cmyk[3] + 127) / 255;
  });
  return out;
}

void adjust_brightness(const Image& image, float factor) { blend_with_grey(image, 0, factor); }

void adjust_contrast(const Image& image, float factor) {
  if (image.size.empty()) return;
  std::vector<uint8_t> grey(image.row_bytes());
  int64_t total = 0;
  CancelCheck cancel;
  for (int y = 0; y < image.size.height; ++y) {
    const uint8_t* row = image.row(y);
    total += image.channels == 1
                 ? std::accumulate(row, row + image.size.width, 0)
                 : color_kernels().grey_row(row, image.size.width, image.channels, grey.data());
    cancel.after(grey.size());
  }
  const int64_t pixels = image.size.pixels();
  blend_with_grey(image, static_cast<int>((2 * total + pixels) / (2 * pixels)), factor);
}

void adjust_saturation(const Image& image, float factor) {
  if (image.channels == 1) return;
  blend_rows(image, factor, [&](int y, uint8_t* base) {
    color_kernels().grey_row(image.row(y), image.size.width, image.channels, base);
  });
}

void adjust_sharpness(const Image& image, float factor) {
  if (image.size.height < 3 || image.size.width < 3) return;
  const Image before = copy_of(image);
  const Rect inside{1, 1, image.size.height - 2, image.size.width - 2};
  const Image inner = image.part(inside);
  const int step = image.channels;
  blend_rows(inner, factor, [&](int y, uint8_t* base) {
    color_kernels().smooth_row({before.row(y) + step, before.row(y + 1) + step, before.row(y + 2) + step},
                               inner.row_bytes(), step, base);
  });
}

void posterize(const Image& image, int bits) { edit_bits(image, 0xFF << (8 - bits), 0, 0); }
void solarize(const Image& image, int threshold) { edit_bits(image, 0xFF, 0xFF, threshold); }

void adjust_hue(const Image& image, float turns) {
  if (image.channels == 1) return;
  const auto steps = static_cast<int>(turns * 255.0);
  CancelCheck cancel;
  for (int y = 0; y < image.size.height; ++y, cancel.after(image.row_bytes()))
    color_kernels().turn_hue_row(steps, image.size.width, image.channels, image.row(y));
}

}  // namespace headrace::image
