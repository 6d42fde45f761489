#pragma once

#include "kernels/image/pixels/image.h"

// Changes of an image's channels and of its type.
namespace headrace::image {

// Converts among grey, grey with alpha, RGB and RGBA, to any but the second. Alpha is dropped, or added as
// opaque.
Image with_channels(const Image& image, int channels);

// The same values as another type, in packed rows. Throws Error, ending with `remedy`, if an integer type
// cannot hold one.
Image converted(const Image& image, DType dtype, std::string_view remedy);

}  // namespace headrace::image
