#pragma once

#include "kernels/image/pixels/image.h"

// Colour arithmetic on uint8 images, rounded as Pillow rounds it.
namespace headrace::image {

// Copies the image into new memory, with packed rows.
Image copy_of(const Image& image);

// Converts the inverted CMYK that JPEG files hold.
Image rgb_from_inks(const Image& inks);

// These change a grey, RGB or RGBA image in place, and leave its alpha. A factor of 1 changes nothing.
void adjust_brightness(const Image& image, float factor);
void adjust_contrast(const Image& image, float factor);
void adjust_saturation(const Image& image, float factor);
// The pixels at the border stay as they are.
void adjust_sharpness(const Image& image, float factor);
// Keeps only the highest bits of each level.
void posterize(const Image& image, int bits);
// Inverts the levels from `threshold` up, which is at most 255.
void solarize(const Image& image, int threshold);
// `turns` of the colour wheel, from -0.5 to 0.5.
void adjust_hue(const Image& image, float turns);

}  // namespace headrace::image
