#include "kernels/image/codecs/mask.h"

#include <cstring>

#include "core/error.h"
#include "kernels/image/codecs/codec.h"
#include "kernels/image/pixels/bands.h"
#include "kernels/image/pixels/orientation.h"

namespace headrace::image {
namespace {

// Pixels may have several samples, as long as their colours are all equal.
void check_is_grey(const Image& samples) {
  if (samples.channels > 4)
    fail("this file has {} bands, not a number for each pixel. Read it with decode_image.", samples.channels);
  const size_t width = size_of(samples.dtype);
  CancelCheck cancel;
  for (int y = 0; y < samples.size.height && samples.channels >= 3; ++y, cancel.after(samples.row_bytes())) {
    for (const uint8_t* pixel = samples.row(y); pixel < samples.row(y) + samples.row_bytes();
         pixel += samples.pixel_bytes()) {
      if (width == 1 ? pixel[0] == pixel[1] && pixel[0] == pixel[2]
                     : std::memcmp(pixel, pixel + width, 2 * width) == 0)
        continue;
      fail(
          "this file stores colours{}, not a number for each pixel. Save the mask as a palette or grey PNG, "
          "or read its colours with decode_image.",
          width == 1 ? fmt::format(", such as ({}, {}, {})", pixel[0], pixel[1], pixel[2]) : "");
    }
  }
}

}  // namespace

Tensor decode_mask(std::string_view data, DType dtype, bool orient) {
  const std::unique_ptr<Codec> codec = open_codec(data);
  const Image samples = codec->samples();
  check_is_grey(samples);
  Image mask = with_channels(samples, 1);
  if (orient) mask = Orientation::from_exif(codec->exif()).apply(mask);
  if (mask.dtype != dtype || mask.stride != mask.row_bytes())
    mask = converted(mask, dtype, "Write decode_mask(data, uint16).");
  return {dtype, {mask.size.height, mask.size.width}, mask.owner, mask.data};
}

}  // namespace headrace::image
