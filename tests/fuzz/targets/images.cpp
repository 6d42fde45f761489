// Whatever the bytes, a crop must give the stock library's own pixels or its error, both before and after a
// JPEG file has an index.
#include <isa-l/crc.h>

#include <cstring>
#include <random>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/codecs/jpeg.h"
#include "kernels/image/codecs/png.h"
#include "kernels/image/pixels/bands.h"
#include "tests/engine/kernels/image/test_images.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

using namespace image;
using namespace testing;

constexpr int64_t kMostPixels = 100'000;

// The pixels, or the error.
std::string outcome(Codec& codec, const Rect& region, int factor) {
  try {
    codec.shrink(factor);
    const Image image = with_channels(codec.decode(region, 3), 3);
    std::string pixels;
    for (int y = 0; y < image.size.height; ++y) pixels.append(image.row<char>(y), image.row_bytes());
    return pixels;
  } catch (const Error& error) {
    return error.what();
  }
}

template <auto kOpen, auto kOpenStock>
void feed(std::string_view file) {
  std::minstd_rand dice(std::hash<std::string_view>()(file));
  const auto below = [&](int end) { return static_cast<int>(dice() % end); };
  const int factor = below(4) == 0 ? 2 << below(3) : 1;
  const auto codec = kOpen(file);
  if (codec->size().pixels() > kMostPixels) return;
  codec->shrink(factor);
  const Size size = codec->size();

  const auto ledger = std::make_shared<MemoryLedger>(1);
  const WorkScope scope({.memory = {ledger.get(), 0}});
  for (int pass = 0; pass < 2; ++pass) {
    const int top = below(size.height);
    const int left = below(size.width);
    const Rect region{top, left, 1 + below(size.height - top), 1 + below(size.width - left)};
    promise(outcome(*kOpen(file), region, factor) == outcome(*kOpenStock(file), region, factor),
            "the two decoders agree");
  }
}

// Files under 5 kB get no index.
Seeds jpeg_seeds() {
  const Image picture = make_picture({100, 130}, 3);
  return {encode_jpeg(picture),
          encode_jpeg(picture, {.across = 2, .down = 2, .own_tables = true}),
          encode_jpeg(picture, {.across = 2, .restart_interval = 5}),
          encode_jpeg(make_picture({150, 130}, 1)),
          encode_jpeg(make_picture({40, 50}, 3), {.across = 2, .down = 2, .progressive = true}),
          encode_jpeg(make_picture({30, 40}, 1), {.restart_interval = 3, .progressive = true})};
}

Seeds png_seeds() {
  const Image grey = make_picture({12, 9}, 1);
  return {encode_png(make_picture({9, 14}, 3)), encode_png(make_picture({7, 8}, 4)),
          encode_png(grey.size, bytes_of(grey), {.color_type = 0}),
          encode_png({2, 2}, {0, 1, 1, 0}, {.color_type = 3, .palette = {1, 2, 3, 4, 5, 6}})};
}

// A mutation would otherwise stop at a chunk's checksum, and never reach the pixels.
void feed_png(std::string_view input) {
  std::string file(input);
  for (size_t at = 8; at + 12 <= file.size();) {
    uint32_t word = 0;
    std::memcpy(&word, &file[at], sizeof word);
    const size_t size = __builtin_bswap32(word);
    if (size > file.size() - at - 12) break;
    word = __builtin_bswap32(crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(&file[at + 4]), size + 4));
    std::memcpy(&file[at + 8 + size], &word, sizeof word);
    at += size + 12;
  }
  feed<open_png, open_stock_png>(file);
}

}  // namespace

std::vector<Target> image_targets() {
  return {{"jpeg", feed<open_jpeg, open_stock_jpeg>, jpeg_seeds}, {"png", feed_png, png_seeds}};
}

}  // namespace headrace::fuzz
