#include "kernels/image/codecs/mask.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "kernels/image/codecs/decode.h"
#include "kernels/image/codecs/png.h"

namespace headrace::image {
namespace {

template <typename T>
T read_at(std::string_view data, size_t offset) {
  T value{};
  if (offset + sizeof value <= data.size()) std::memcpy(&value, data.data() + offset, sizeof value);
  return value;
}

// The same BMP file, but each colour of its palette is the grey whose level is that colour's index.
std::string with_counting_palette(std::string_view bmp) {
  constexpr size_t kPixelsOffsetAt = 10;
  constexpr size_t kHeaderAt = 14;
  constexpr size_t kDepthAt = 28;
  constexpr size_t kEntryBytes = 4;
  std::string file(bmp);
  if (read_at<uint16_t>(bmp, kDepthAt) > 8) return file;
  const size_t end = std::min<size_t>(read_at<uint32_t>(bmp, kPixelsOffsetAt), file.size());
  size_t entry = kHeaderAt + std::max<size_t>(read_at<uint32_t>(bmp, kHeaderAt), 40);
  for (int index = 0; index < 256 && entry + kEntryBytes <= end; ++index, entry += kEntryBytes)
    std::fill_n(&file[entry], 3, static_cast<char>(index));
  return file;
}

// Pixels may have several samples, as long as their colours are all equal.
template <typename From, typename To>
void copy_numbers(const Image& samples, const Orientation& turn, const Image& mask) {
  const auto [height, width] = samples.size;
  const int channels = samples.channels;
  // The steps in the mask for one pixel along a stored row, and for one down a stored column.
  const int64_t along = (turn.reverse_columns ? -1 : 1) * int64_t{turn.transpose ? height : 1};
  const int64_t down = (turn.reverse_rows ? -1 : 1) * int64_t{turn.transpose ? 1 : width};
  int64_t start =
      (turn.reverse_columns ? -along * (width - 1) : 0) + (turn.reverse_rows ? -down * (height - 1) : 0);
  To* const out = mask.row<To>(0);
  CancelCheck cancel;
  for (int y = 0; y < height; ++y, start += down) {
    const From* pixel = samples.row<From>(y);
    cancel.after(samples.row_bytes());
    if (std::is_same_v<From, To> && channels == 1 && along == 1) {
      std::memcpy(out + start, pixel, samples.row_bytes());
      continue;
    }
    for (int x = 0; x < width; ++x, pixel += channels) {
      if (channels >= 3 && (pixel[0] != pixel[1] || pixel[0] != pixel[2])) {
        fail(
            "this file stores colours, such as ({}, {}, {}), not a number for each pixel. Save the mask as a "
            "palette or grey PNG, or read its colours with decode_image.",
            pixel[0], pixel[1], pixel[2]);
      }
      if (static_cast<To>(pixel[0]) != pixel[0])
        fail("this file stores {}, which uint8 cannot hold. Write decode_mask(data, uint16).", pixel[0]);
      out[start + x * along] = static_cast<To>(pixel[0]);
    }
  }
}

}  // namespace

Tensor decode_mask(std::string_view data, DType dtype, bool orient) {
  Image samples;
  Orientation turn;
  if (data.starts_with("\x89PNG")) {
    samples = decode_png_samples(data);
    if (orient) turn = Orientation::from_exif(open_png(data)->exif());
  } else if (data.starts_with("BM")) {
    samples = EncodedImage(with_counting_palette(data)).decode();
  } else {
    samples = EncodedImage(data, {.orient = orient}).decode();
  }

  const Size size = turn.turned(samples.size);
  Tensor mask = Tensor::empty(dtype, {size.height, size.width});
  const bool wide = dtype == DType::UInt16;
  const auto copy = samples.dtype == DType::UInt16
                        ? (wide ? copy_numbers<uint16_t, uint16_t> : copy_numbers<uint16_t, uint8_t>)
                        : (wide ? copy_numbers<uint8_t, uint16_t> : copy_numbers<uint8_t, uint8_t>);
  copy(samples, turn, Image::of(mask));
  return mask;
}

}  // namespace headrace::image
