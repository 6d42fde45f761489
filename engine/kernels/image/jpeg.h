#pragma once

#include "kernels/image/codec.h"

namespace headrace::image {

// As open_jpeg, but always by the path that it keeps for unusual files: nothing but libjpeg's own code.
std::unique_ptr<Codec> open_stock_jpeg(std::string_view data);

}  // namespace headrace::image
