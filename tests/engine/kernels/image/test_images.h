#pragma once

#include <random>
#include <string>

#include "kernels/image/pixels/image.h"

namespace headrace::testing {

using image::Image;
using image::Rect;
using image::Size;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool coin() { return between(0, 1) == 1; }
  Size size(int longest) { return {between(1, longest), between(1, longest)}; }
  Rect rect_within(Size size);

 private:
  std::mt19937 engine_;
};

// Gradients under patches of noise, so that a JPEG of it has both short and full blocks.
Image make_picture(Size size, int channels, unsigned seed = 1);
Image make_image(Size size, int channels, const std::vector<uint8_t>& levels);
// The rows, packed.
std::vector<uint8_t> bytes_of(const Image& image);
int largest_difference(const Image& first, const Image& second);

struct JpegSettings {
  int quality = 90;
  int across = 1;  // how many times coarser than brightness the colour is
  int down = 1;
  int restart_interval = 0;
  bool progressive = false;
  bool arithmetic = false;
  bool own_tables = false;
  bool ycck = false;
  std::string exif;
};

// One channel is grey, three RGB and four inverted CMYK.
std::string encode_jpeg(const Image& image, const JpegSettings& settings = {});
// With nothing but libjpeg's own code.
Image decode_with_libjpeg(const std::string& file);
std::string exif_block(int orientation, bool big_endian = false);

struct PngSettings {
  int color_type = 2;
  int bit_depth = 8;
  bool interlaced = false;
  std::vector<uint8_t> palette;  // RGB
  std::vector<uint8_t> palette_alpha;
  std::string exif;
  int filter = -1;  // of every row, from 0 to 4; otherwise libspng chooses
};

// `rows` are in the file's own layout.
std::string encode_png(Size size, const std::vector<uint8_t>& rows, const PngSettings& settings = {});
// These take RGB or RGBA.
std::string encode_png(const Image& image);
std::string encode_webp(const Image& image, bool lossless = true);
std::string encode_bmp(const Image& image, bool top_down = false);

}  // namespace headrace::testing
