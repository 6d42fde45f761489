#pragma once

#include <array>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// One of RandAugment's changes, with its random values already drawn. It rounds as Pillow does.
struct Augmentation {
  // The GPU's prelude has the same list.
  enum class Kind : uint8_t {
    None,
    Warp,
    Saturation,
    Sharpness,
    Brightness,
    Posterize,
    Solarize,
    Contrast,
    AutoContrast,
    Equalize,
  };

  // Pixel (x, y) of the result is the input's (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]), in units of
  // 2^-16 and rounded down.
  using Matrix = std::array<int64_t, 6>;

  Kind kind = Kind::None;
  // A factor; the bits that Posterize keeps; the level from which Solarize inverts; 1 for a bilinear Warp.
  float amount = 0;
  Matrix matrix{};

  // From such a matrix in whole units, for coordinates that put the first pixel's middle at (0.5, 0.5).
  static Augmentation warp(const std::array<double, 6>& matrix);
};

// The colour that a warp gives pixels that fall outside the input.
using FillColor = std::array<uint8_t, 4>;

// Changes a grey, RGB or RGBA image of uint8 in place. Only a warp touches its alpha.
void augment(const Image& image, const Augmentation& change, const FillColor& fill);

}  // namespace headrace::image
