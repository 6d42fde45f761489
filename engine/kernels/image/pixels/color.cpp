#include "kernels/image/pixels/color.h"

#include <algorithm>
#include <array>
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

template <typename Action>
void for_each_pixel(const Image& image, Action action) {
  for_each_pixel(image, image, [&](const uint8_t*, uint8_t* pixel) { action(pixel); });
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

// Hue and saturation are cut to 8 bits on the way, as in Pillow's HSV mode. One step of hue is up to six
// levels of colour, so agreeing with it takes the same precision at each step.
void turn_hue(uint8_t* rgb, int steps) {
  const int value = std::max({rgb[0], rgb[1], rgb[2]});
  const int chroma = value - std::min({rgb[0], rgb[1], rgb[2]});
  if (chroma == 0) return;

  const auto lack = [&](int channel) -> double {
    return static_cast<float>(value - rgb[channel]) / static_cast<float>(chroma);
  };
  const int top = rgb[0] == value ? 0 : rgb[1] == value ? 1 : 2;
  const auto sixths = static_cast<float>(2.0 * top + lack((top + 2) % 3) - lack((top + 1) % 3));
  const double turns = sixths / 6.0 + 1.0;
  const auto old_hue = static_cast<int>(static_cast<float>(turns >= 1 ? turns - 1 : turns) * 255.0);
  const int hue = (old_hue + steps) & 255;
  const auto saturation = static_cast<int>(static_cast<float>(chroma) / static_cast<float>(value) * 255.0);

  const int sector = hue * 6 / 255;
  const int within = hue * 6 % 255;
  const auto level = [&](int share) {
    return static_cast<uint8_t>((value * (255 * 255 - saturation * share) + 255 * 255 / 2) / (255 * 255));
  };
  const std::array<uint8_t, 4> levels{level(0), level(within), level(255), level(255 - within)};
  // Around the wheel red is full, falling, lowest twice, rising and full; green and blue lag behind it.
  constexpr std::array<uint8_t, 11> kPhase{0, 1, 2, 2, 3, 0, 0, 1, 2, 2, 3};
  rgb[0] = levels[kPhase[sector]];
  rgb[1] = levels[kPhase[sector + 4]];
  rgb[2] = levels[kPhase[sector + 2]];
}

}  // namespace

Image with_channels(const Image& image, int channels) {
  if (image.channels == channels) return image;
  Image out = Image::allocate(image.size, channels);
  if (channels == 1) {
    for_each_pixel(image, out, [](const uint8_t* rgb, uint8_t* grey) { *grey = luma(rgb); });
    return out;
  }
  const int step = image.channels == 1 ? 0 : 1;
  for_each_pixel(image, out, [=](const uint8_t* in, uint8_t* pixel) {
    for (int channel = 0; channel < 3; ++channel) pixel[channel] = in[channel * step];
    if (channels == 4) pixel[3] = 255;
  });
  return out;
}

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
  for_each_pixel(image, [steps](uint8_t* rgb) { turn_hue(rgb, steps); });
}

}  // namespace headrace::image
