#include "kernels/image/pixels/orientation.h"

#include <algorithm>
#include <cstring>

namespace headrace::image {
namespace {

using namespace std::string_view_literals;

// Looks at the first directory alone: an EXIF library would parse every maker note of every photo.
uint32_t orientation_tag(std::string_view tiff) {
  constexpr uint32_t kOrientation = 0x112;
  constexpr uint32_t kLongType = 4;
  constexpr size_t kEntryBytes = 12;

  if (tiff.starts_with("Exif\0\0"sv)) tiff.remove_prefix(6);
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 0;
  const auto number = [&](size_t at, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(tiff[at + (big_endian ? i : bytes - 1 - i)]);
    }
    return value;
  };

  const size_t directory = number(4, 4);
  const size_t end = std::min(tiff.size(), directory + 2 + number(directory, 2) * kEntryBytes);
  for (size_t entry = directory + 2; entry < end; entry += kEntryBytes) {
    if (number(entry, 2) == kOrientation) return number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return 0;
}

Rect transposed(const Rect& rect) { return {rect.left, rect.top, rect.width, rect.height}; }

Rect reversed(Rect rect, Size size, const Orientation& orientation) {
  if (orientation.reverse_rows) rect.top = size.height - rect.bottom();
  if (orientation.reverse_columns) rect.left = size.width - rect.right();
  return rect;
}

// It works in tiles, so that a transposition uses all of each cache line that it loads.
// A kBytes of 0 stands for pixels of any size.
template <size_t kBytes>
void copy_turned(const uint8_t* origin, ptrdiff_t down, ptrdiff_t across, const Image& out) {
  constexpr int kTile = 32;
  const size_t bytes = kBytes != 0 ? kBytes : out.pixel_bytes();
  CancelCheck cancel;
  for (int top = 0; top < out.size.height; top += kTile) {
    const int bottom = std::min(top + kTile, out.size.height);
    for (int left = 0; left < out.size.width; left += kTile) {
      const int right = std::min(left + kTile, out.size.width);
      for (int y = top; y < bottom; ++y) {
        uint8_t* row = out.row(y);
        for (int x = left; x < right; ++x) {
          std::memcpy(row + x * bytes, origin + y * down + x * across, bytes);
        }
      }
      cancel.after(kTile * kTile * bytes);
    }
  }
}

}  // namespace

Orientation Orientation::from_exif(std::string_view exif) {
  const uint32_t tag = orientation_tag(exif);
  return {.reverse_rows = tag == 3 || tag == 4 || tag == 6 || tag == 7,
          .reverse_columns = tag == 2 || tag == 3 || tag == 7 || tag == 8,
          .transpose = tag >= 5 && tag <= 8};
}

Rect Orientation::stored_region(Rect upright, Size stored_size) const {
  return reversed(transpose ? transposed(upright) : upright, stored_size, *this);
}

Rect Orientation::turned_region(Rect stored, Size stored_size) const {
  const Rect rect = reversed(stored, stored_size, *this);
  return transpose ? transposed(rect) : rect;
}

Image Orientation::apply(const Image& stored) const {
  if ((!reverse_rows && !reverse_columns && !transpose) || stored.size.empty()) return stored;

  const auto bytes = static_cast<ptrdiff_t>(stored.pixel_bytes());
  const uint8_t* origin = stored.row(reverse_rows ? stored.size.height - 1 : 0) +
                          (reverse_columns ? stored.row_bytes() - bytes : 0);
  ptrdiff_t down = static_cast<ptrdiff_t>(stored.stride) * (reverse_rows ? -1 : 1);
  ptrdiff_t across = reverse_columns ? -bytes : bytes;
  if (transpose) std::swap(down, across);

  Image out = Image::allocate(turned(stored.size), stored.channels, stored.dtype);
  const auto copy = bytes == 1   ? copy_turned<1>
                    : bytes == 3 ? copy_turned<3>
                    : bytes == 4 ? copy_turned<4>
                                 : copy_turned<0>;
  copy(origin, down, across, out);
  return out;
}

}  // namespace headrace::image
