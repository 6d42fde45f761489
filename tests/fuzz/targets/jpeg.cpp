// Whatever the bytes, a crop must give libjpeg's own pixels or its error, both before and after the file has
// an index.
#include <random>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/codecs/jpeg.h"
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
    const Image image = codec.decode(region, 3);
    std::string pixels;
    for (int y = 0; y < image.size.height; ++y) pixels.append(image.row<char>(y), image.row_bytes());
    return pixels;
  } catch (const Error& error) {
    return error.what();
  }
}

void feed(std::string_view file) {
  std::minstd_rand dice(std::hash<std::string_view>()(file));
  const auto below = [&](int end) { return static_cast<int>(dice() % end); };
  const int factor = below(4) == 0 ? 2 << below(3) : 1;
  const auto codec = open_jpeg(file);
  if (codec->size().pixels() > kMostPixels) return;
  codec->shrink(factor);
  const Size size = codec->size();

  const auto ledger = std::make_shared<MemoryLedger>(1);
  const WorkScope scope({.memory = {ledger.get(), 0}});
  for (int pass = 0; pass < 2; ++pass) {
    const int top = below(size.height);
    const int left = below(size.width);
    const Rect region{top, left, 1 + below(size.height - top), 1 + below(size.width - left)};
    promise(outcome(*open_jpeg(file), region, factor) == outcome(*open_stock_jpeg(file), region, factor),
            "the two decoders agree");
  }
}

// Files under 5 kB get no index.
Seeds seeds() {
  const Image picture = make_picture({100, 130}, 3);
  return {encode_jpeg(picture), encode_jpeg(picture, {.across = 2, .down = 2, .own_tables = true}),
          encode_jpeg(picture, {.across = 2, .restart_interval = 5}),
          encode_jpeg(make_picture({150, 130}, 1))};
}

}  // namespace

Target jpeg_target() { return {"jpeg", feed, seeds}; }

}  // namespace headrace::fuzz
