#pragma once

#include <string_view>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// How stored pixels are turned upright: the reversals come first, then the transposition.
struct Orientation {
  bool reverse_rows = false;
  bool reverse_columns = false;
  bool transpose = false;

  // Upright when the block is empty, damaged or has no orientation.
  static Orientation from_exif(std::string_view exif);

  Size turned(Size size) const { return transpose ? Size{size.width, size.height} : size; }
  // These convert between a region of the upright image and the same pixels as stored.
  Rect stored_region(Rect upright, Size stored_size) const;
  Rect turned_region(Rect stored, Size stored_size) const;

  Image apply(const Image& stored) const;
};

}  // namespace headrace::image
