#pragma once

#include <cstdint>

namespace headrace::image {

enum class PngFilter : uint8_t { None, Sub, Up, Average, Paeth };

// A pixel has 1 to 4 bytes. Both inputs must have 16 readable bytes after their pixels.
void undo_png_filter(PngFilter filter, const uint8_t* stored, const uint8_t* above, int pixels,
                     int pixel_bytes, uint8_t* out);

}  // namespace headrace::image
