#include "kernels/image/codecs/decode.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/image/pixels/color.h"

namespace headrace::image {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view data, size_t offset, std::string_view text) {
  return data.size() >= offset && data.substr(offset).starts_with(text);
}

// Names the unsupported formats that most often turn up under an image's file name.
std::string_view other_format(std::string_view data) {
  if (data.starts_with("GIF8")) return "a GIF";
  if (data.starts_with("II*\0"sv) || data.starts_with("MM\0*"sv)) return "a TIFF";
  if (has_at(data, 4, "ftyp")) return "HEIC, AVIF or video";
  if (data.starts_with("<")) return "HTML or XML";
  if (data.starts_with("version https://git-lfs")) return "a Git LFS pointer";
  return {};
}

std::unique_ptr<Codec> open(std::string_view data) {
  if (data.starts_with("\xFF\xD8")) return open_jpeg(data);
  if (data.starts_with("\x89PNG")) return open_png(data);
  if (data.starts_with("RIFF") && has_at(data, 8, "WEBP")) return open_webp(data);
  if (data.starts_with("BM")) return open_bmp(data);
  if (data.empty()) fail("the image file is empty. Replace it.");

  std::string found(other_format(data));
  if (found.empty()) {
    found = "data that starts with";
    for (const char byte : data.substr(0, 8)) found += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
  }
  const auto is_text = [](char byte) { return static_cast<uint8_t>(byte) >= ' '; };
  const bool like_a_path = data.size() < 4096 && data.find('.') != std::string_view::npos &&
                           !data.starts_with("<") && std::all_of(data.begin(), data.end(), is_text);
  fail("this is not a JPEG, PNG, WebP or BMP image, but {}. {}", found,
       like_a_path ? "If it is a file's name, write decode_image(read_file(path))." : "Convert the file.");
}

}  // namespace

EncodedImage::EncodedImage(std::string_view data, DecodeOptions options)
    : codec_(open(data)), channels_(options.channels) {
  assert(channels_ == 1 || channels_ == 3 || channels_ == 4);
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
  const Image stored = codec_->decode(orientation_.stored_region(region, codec_->size()), channels_);
  return orientation_.apply(with_channels(stored, channels_));
}

}  // namespace headrace::image
