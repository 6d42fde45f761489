#pragma once

#include "kernels/image/codecs/codec.h"

namespace headrace::image {

// With libspng alone, to compare the fast path with.
std::unique_ptr<Codec> open_stock_png(std::string_view data);

}  // namespace headrace::image
