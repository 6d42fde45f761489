#pragma once

#include <optional>
#include <string_view>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

inline uint32_t big_endian_at(std::string_view bytes) {
  uint32_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return __builtin_bswap32(number);
}

// Decodes the rows of a PNG file that is not interlaced and has whole bytes for samples, by ISA-L's inflate
// and vector filters. Its header must have been checked. The result has the region's rows, as stored, and is
// right up to the region's last column. Gives nothing if the file is damaged or unusual.
std::optional<Image> decode_png_rows(std::string_view file, Size size, int pixel_bytes, const Rect& region);

}  // namespace headrace::image
