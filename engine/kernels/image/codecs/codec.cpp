#include "kernels/image/codecs/codec.h"

#include <cstring>
#include <utility>
#include "core/error.h"
#include "core/text.h"

namespace headrace::image {

namespace {

using namespace std::string_view_literals;

// Names the unsupported formats that most often turn up under an image's file name.
std::string_view other_format(std::string_view data) {
  if (has_at(data, 4, "ftyp")) return "HEIC, AVIF or video";
  if (data.starts_with("<")) return "HTML or XML";
  if (is_lfs_pointer(data)) return "a Git LFS pointer";
  return {};
}

}  // namespace

std::unique_ptr<Codec> open_codec(std::string_view data, bool all_bands) {
  if (data.starts_with("\xFF\xD8")) return open_jpeg(data);
  if (data.starts_with("\x89PNG")) return open_png(data);
  if (data.starts_with("RIFF") && has_at(data, 8, "WEBP")) return open_webp(data);
  if (data.starts_with("BM")) return open_bmp(data);
  if (data.starts_with("GIF8")) return open_gif(data);
  for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (data.starts_with(start)) return open_tiff(data, all_bands);
  }
  if (data.size() > 2 && data[0] == 'P' && data[1] >= '1' && data[1] <= '7' &&
      " \t\r\n"sv.find(data[2]) != data.npos)
    return open_with_ffmpeg(data, "PNM");
  if (data.empty()) fail("the image file is empty. Replace it.");

  std::string found(other_format(data));
  if (found.empty()) {
    found = "data that starts with";
    for (const char byte : data.substr(0, 8)) found += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
  }
  const auto is_text = [](char byte) { return static_cast<uint8_t>(byte) >= ' '; };
  const bool like_a_path = data.size() < 4096 && data.find('.') != std::string_view::npos &&
                           !data.starts_with("<") && std::all_of(data.begin(), data.end(), is_text);
  fail("this is not a JPEG, PNG, WebP, BMP, TIFF, GIF or PNM image, but {}. {}", found,
       like_a_path ? "If it is a file's name, write decode_image(read_file(path))." : "Convert the file.");
}

Image apply_palette(const Image& indices, const Palette& palette, int channels) {
  Image colours = Image::allocate(indices.size, channels);
  const auto apply = [&]<int kChannels>() {
    CancelCheck cancel;
    for (int y = 0; y < indices.size.height; ++y, cancel.after(colours.stride)) {
      uint8_t* out = colours.row(y);
      const int step = indices.channels;
      for (const uint8_t* in = indices.row(y), *end = in + indices.row_bytes(); in != end;
           in += step, out += kChannels) {
        std::memcpy(out, palette[in[0]].data(), kChannels);
        if (kChannels == 4 && step == 2) out[3] = in[1];
      }
    }
  };
  channels == 1 ? apply.operator()<1>() : channels == 3 ? apply.operator()<3>() : apply.operator()<4>();
  return colours;
}

void fail_truncated(std::string_view format) {
  fail("the {} file is truncated: it ends before its image does. Replace it.", format);
}

void fail_damaged(std::string_view format, std::string_view detail) {
  fail("the {} file is damaged or of an unsupported kind ({}). Replace or convert it.", format, detail);
}

}  // namespace headrace::image
