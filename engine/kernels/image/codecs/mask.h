#pragma once

#include <string_view>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// The number that a file stores for each pixel, as [height, width] of uint8 or uint16: a palette's index, or
// a grey level that is not scaled. Throws Error for bad data, for colours, and for a number that does not
// fit.
Tensor decode_mask(std::string_view data, DType dtype, bool orient);

}  // namespace headrace::image
