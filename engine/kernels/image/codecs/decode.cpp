#include "kernels/image/codecs/decode.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/image/pixels/bands.h"
#include "kernels/image/pixels/color.h"

namespace headrace::image {
namespace {

// 16 bits become 8 by scaling. Any other change of type must keep the value.
Image with_dtype(const Image& image, DType dtype) {
  if (image.dtype == dtype) return image;
  if (image.dtype != DType::UInt16 || dtype != DType::UInt8)
    return converted(image, dtype, "Give another dtype.");
  Image out = Image::allocate(image.size, image.channels);
  for (int y = 0; y < image.size.height; ++y)
    std::ranges::transform(std::span(image.row<uint16_t>(y), out.stride), out.row(y),
                           [](uint16_t level) { return level >> 8; });
  return out;
}

// With no dtype stated, the result must look like the picture.
void check_fits_a_byte(const Image& samples) {
  if (samples.dtype != DType::UInt8 && samples.dtype != DType::UInt16)
    fail(R"(this image holds {} values. Give dtype="float32" to keep them.)", name_of(samples.dtype));
  if (samples.dtype != DType::UInt16 || samples.channels != 1) return;
  uint16_t bits = 0;
  for (int y = 0; y < samples.size.height; ++y) {
    for (const uint16_t level : std::span(samples.row<uint16_t>(y), samples.size.width)) bits |= level;
  }
  if (bits > 0 && bits < 1 << 12) {
    fail(
        R"(this 16-bit image uses only its low 12 bits, so at 8 bits it would be black. Give dtype="uint16" to keep them, or dtype="uint8" to scale it anyway.)");
  }
}

}  // namespace

EncodedImage::EncodedImage(std::string_view data, DecodeOptions options)
    : codec_(open_codec(data, options.channels == 0)), options_(options) {
  if (options.orient) orientation_ = Orientation::from_exif(codec_->exif());
}

Rect EncodedImage::draft(const Rect& part, Size wanted) {
  int factor = 8;
  while (factor > 1 && (part.height / factor < wanted.height || part.width / factor < wanted.width))
    factor /= 2;
  const Rect stored = orientation_.stored_region(part, codec_->size());
  if (factor == 1 || !codec_->shrink(factor)) return part;

  const auto scaled = [factor](int position) { return (position + factor / 2) / factor; };
  const int top = scaled(stored.top);
  const int left = scaled(stored.left);
  return orientation_.turned_region({top, left, scaled(stored.bottom()) - top, scaled(stored.right()) - left},
                                    codec_->size());
}

Image EncodedImage::decode(const Rect& region) {
  // One pixel is decoded even for an empty region, so that a bad file still fails.
  if (region.empty()) return decode({0, 0, 1, 1}).part({});
  const Layout layout = codec_->layout();
  const int channels = options_.channels != 0 ? options_.channels : layout.channels;
  const DType dtype = options_.dtype.value_or(DType::UInt8);
  const Rect stored = orientation_.stored_region(region, codec_->size());
  if (layout.channels > 4 && channels != layout.channels)
    fail("this image has {} bands. Give channels=None to read them all.", layout.channels);
  const bool may_go_black = !options_.dtype && layout.dtype == DType::UInt16 && layout.channels == 1;
  Image pixels;
  if (layout.is_usual() || (layout.scales_itself && !may_go_black && Layout{channels, dtype}.is_usual())) {
    pixels = codec_->decode(stored, channels);
  } else {
    pixels = codec_->samples();
    if (!options_.dtype) check_fits_a_byte(pixels);
    // The whole of it is converted, so that whether it fails does not depend on the region.
    pixels = with_dtype(pixels, dtype).part(stored);
  }
  return orientation_.apply(with_dtype(with_channels(pixels, channels), dtype));
}

}  // namespace headrace::image
