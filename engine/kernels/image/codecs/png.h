#pragma once

#include "kernels/image/codecs/codec.h"

namespace headrace::image {

// With libspng alone, to compare the fast path with.
std::unique_ptr<Codec> open_stock_png(std::string_view data);

// The samples as they are stored, with no palette or scale applied: uint16 if they have 16 bits, else uint8.
Image decode_png_samples(std::string_view data);

}  // namespace headrace::image
