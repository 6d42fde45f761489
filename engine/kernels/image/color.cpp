#include "kernels/image/color.h"

#include <algorithm>
#include <array>

namespace headrace::image {
namespace {

// ITU-R BT.601, in 16-bit fixed point.
uint8_t luma(const uint8_t* rgb) { return (rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16; }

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

uint8_t blend(int from, int to, float factor) {
  const float value = static_cast<float>(from) + factor * static_cast<float>(to - from);
  return static_cast<uint8_t>(std::min(std::max(value, 0.0F), 255.0F));
}

void blend_with_grey(const Image& image, int grey, float factor) {
  std::array<uint8_t, 256> table;
  for (int level = 0; level < 256; ++level) table[level] = blend(grey, level, factor);
  if (image.channels == 1) return for_each_pixel(image, [&](uint8_t* pixel) { *pixel = table[*pixel]; });
  for_each_pixel(image, [&](uint8_t* rgb) {
    rgb[0] = table[rgb[0]];
    rgb[1] = table[rgb[1]];
    rgb[2] = table[rgb[2]];
  });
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
  int64_t total = 0;
  const bool grey = image.channels == 1;
  for_each_pixel(image, [&](const uint8_t* pixel) { total += grey ? *pixel : luma(pixel); });
  const int64_t pixels = image.size.pixels();
  blend_with_grey(image, static_cast<int>((2 * total + pixels) / (2 * pixels)), factor);
}

void adjust_saturation(const Image& image, float factor) {
  if (image.channels == 1) return;
  for_each_pixel(image, [factor](uint8_t* rgb) {
    const int grey = luma(rgb);
    for (int channel = 0; channel < 3; ++channel) rgb[channel] = blend(grey, rgb[channel], factor);
  });
}

void adjust_hue(const Image& image, float turns) {
  if (image.channels == 1) return;
  const auto steps = static_cast<int>(turns * 255.0);
  for_each_pixel(image, [steps](uint8_t* rgb) { turn_hue(rgb, steps); });
}

}  // namespace headrace::image
