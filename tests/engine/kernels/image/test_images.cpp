#include "tests/engine/kernels/image/test_images.h"

#include <spng.h>
#include <webp/encode.h>

#include <cstdio>
#include <cstring>

// After cstdio.
#include <jpeglib.h>

namespace headrace::testing {
namespace {

void append_number(std::string& out, uint32_t value, int bytes, bool big_endian = false) {
  for (int i = 0; i < bytes; ++i) out += static_cast<char>(value >> 8 * (big_endian ? bytes - 1 - i : i));
}

std::string take_allocation(void* data, size_t size) {
  std::string copy(static_cast<const char*>(data), size);
  std::free(data);
  return copy;
}

}  // namespace

Rect Dice::rect_within(Size size) {
  const int top = between(0, size.height - 1);
  const int left = between(0, size.width - 1);
  return {top, left, between(1, size.height - top), between(1, size.width - left)};
}

Image make_picture(Size size, int channels, unsigned seed) {
  Dice dice(seed);
  Image image = Image::allocate(size, channels);
  for (int y = 0; y < size.height; ++y) {
    for (int i = 0; i < size.width * channels; ++i) {
      const int x = i / channels;
      const bool noisy = (x / 11 + y / 13) % 3 == 0;
      image.row(y)[i] = noisy ? dice.between(0, 255) : x * (i % channels + 1) + y * 2 + 70 * (i % channels);
    }
  }
  return image;
}

Image make_image(Size size, int channels, const std::vector<uint8_t>& levels) {
  assert(std::ssize(levels) == size.pixels() * channels);
  Image image = Image::allocate(size, channels);
  std::memcpy(image.data, levels.data(), levels.size());
  return image;
}

std::vector<uint8_t> bytes_of(const Image& image) {
  std::vector<uint8_t> bytes;
  for (int y = 0; y < image.size.height; ++y)
    bytes.insert(bytes.end(), image.row(y), image.row(y) + image.row_bytes());
  return bytes;
}

int largest_difference(const Image& first, const Image& second) {
  if (first.size != second.size || first.channels != second.channels) return 256;
  int largest = 0;
  for (int y = 0; y < first.size.height; ++y) {
    for (int i = 0; i < first.size.width * first.channels; ++i) {
      largest = std::max(largest, std::abs(first.row(y)[i] - second.row(y)[i]));
    }
  }
  return largest;
}

std::string encode_jpeg(const Image& image, const JpegSettings& settings) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* data = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &data, &size);
  jpeg.image_height = image.size.height;
  jpeg.image_width = image.size.width;
  jpeg.input_components = image.channels;
  jpeg.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : image.channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  if (settings.ycck) jpeg_set_colorspace(&jpeg, JCS_YCCK);
  jpeg_set_quality(&jpeg, settings.quality, TRUE);
  for (int i = 0; i < image.channels; ++i) {
    jpeg.comp_info[i].h_samp_factor = i == 0 ? settings.across : 1;
    jpeg.comp_info[i].v_samp_factor = i == 0 ? settings.down : 1;
  }
  jpeg.restart_interval = settings.restart_interval;
  jpeg.arith_code = settings.arithmetic;
  jpeg.optimize_coding = settings.own_tables && !settings.arithmetic;
  if (settings.progressive) jpeg_simple_progression(&jpeg);

  jpeg_start_compress(&jpeg, TRUE);
  if (!settings.exif.empty()) {
    const std::string segment = std::string("Exif\0\0", 6) + settings.exif;
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(segment.data()), segment.size());
  }
  for (int y = 0; y < image.size.height; ++y) {
    JSAMPROW row = image.row(y);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return take_allocation(data, size);
}

Image decode_with_libjpeg(const std::string& file) {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr) {};
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg_start_decompress(&jpeg);
  Image image =
      Image::allocate(image::checked_size(jpeg.output_height, jpeg.output_width), jpeg.output_components);
  for (int y = 0; y < image.size.height; ++y) {
    JSAMPROW row = image.row(y);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);
  return image;
}

std::string exif_block(int orientation, bool big_endian) {
  std::string block = big_endian ? "MM" : "II";
  const auto add = [&](uint32_t value, int bytes) { append_number(block, value, bytes, big_endian); };
  const auto add_entry = [&](int tag, int value) {
    add(tag, 2);
    add(3, 2);  // a 16-bit number
    add(1, 4);
    add(value, 2);
    add(0, 2);
  };
  add(42, 2);
  add(8, 4);
  add(2, 2);
  add_entry(0x100, 3);
  add_entry(0x112, orientation);
  add(0, 4);
  return block;
}

std::string encode_png(Size size, const std::vector<uint8_t>& rows, const PngSettings& settings) {
  spng_ctx* context = spng_ctx_new(SPNG_CTX_ENCODER);
  spng_set_option(context, SPNG_ENCODE_TO_BUFFER, 1);
  spng_ihdr header{};
  header.width = size.width;
  header.height = size.height;
  header.bit_depth = settings.bit_depth;
  header.color_type = settings.color_type;
  header.interlace_method = settings.interlaced;
  spng_set_ihdr(context, &header);
  spng_set_gama(context, 0.25);
  if (settings.filter >= 0)
    spng_set_option(context, SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_NONE << settings.filter);
  if (const std::vector<uint8_t>& colors = settings.palette; !colors.empty()) {
    spng_plte palette{};
    for (size_t i = 0; i < colors.size(); i += 3)
      palette.entries[palette.n_entries++] = {colors[i], colors[i + 1], colors[i + 2]};
    spng_set_plte(context, &palette);
  }
  if (!settings.palette_alpha.empty()) {
    spng_trns alpha{};
    for (const uint8_t level : settings.palette_alpha) alpha.type3_alpha[alpha.n_type3_entries++] = level;
    spng_set_trns(context, &alpha);
  }
  std::string block = settings.exif;
  spng_exif exif{block.size(), block.data()};
  if (!block.empty()) spng_set_exif(context, &exif);

  int status = spng_encode_image(context, rows.data(), rows.size(), SPNG_FMT_RAW, SPNG_ENCODE_FINALIZE);
  assert(status == SPNG_OK);
  size_t bytes = 0;
  void* data = spng_get_png_buffer(context, &bytes, &status);
  spng_ctx_free(context);
  return take_allocation(data, bytes);
}

std::string encode_png(const Image& image) {
  return encode_png(image.size, bytes_of(image), {.color_type = image.channels == 4 ? 6 : 2});
}

std::string encode_webp(const Image& image, bool lossless) {
  const auto [height, width] = image.size;
  const auto stride = static_cast<int>(image.stride);
  const bool alpha = image.channels == 4;
  uint8_t* data = nullptr;
  const size_t size =
      lossless ? (alpha ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB)(image.row(0), width, height, stride,
                                                                          &data)
               : (alpha ? WebPEncodeRGBA : WebPEncodeRGB)(image.row(0), width, height, stride, 90, &data);
  return take_allocation(data, size);
}

std::string encode_bmp(const Image& image, bool top_down) {
  constexpr int kHeaderBytes = 54;
  const auto [height, width] = image.size;
  const int row_bytes = (width * image.channels + 3) / 4 * 4;
  std::string file = "BM";
  for (const int value : {kHeaderBytes + row_bytes * height, 0, kHeaderBytes, 40, width,
                          top_down ? -height : height, 1 | image.channels * 8 << 16, 0, 0, 0, 0, 0, 0}) {
    append_number(file, value, 4);
  }
  for (int y = 0; y < height; ++y) {
    std::string row(reinterpret_cast<const char*>(image.row(top_down ? y : height - 1 - y)),
                    image.row_bytes());
    for (size_t i = 0; i < row.size(); i += image.channels) std::swap(row[i], row[i + 2]);
    row.resize(row_bytes);
    file += row;
  }
  return file;
}

}  // namespace headrace::testing
