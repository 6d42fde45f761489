// Whatever the bytes, a crop must give libjpeg's own pixels or its error, both before and after the file has
// an index.
#include <cstdlib>
#include <random>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/jpeg.h"

using namespace headrace;
using namespace headrace::image;

namespace {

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

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data,
                                      size_t length) {  // NOLINT(readability-identifier-naming)
  const std::string_view file(data, length);
  std::minstd_rand dice(std::hash<std::string_view>()(file));
  const auto below = [&](int end) { return static_cast<int>(dice() % end); };
  const int factor = below(4) == 0 ? 2 << below(3) : 1;
  Size size;
  try {
    const auto codec = open_jpeg(file);
    if (codec->size().pixels() > kMostPixels) return 0;
    codec->shrink(factor);
    size = codec->size();
  } catch (const Error&) {
    return 0;
  }

  const auto ledger = std::make_shared<MemoryLedger>(1);
  const WorkScope scope({.memory = {ledger.get(), 0}});
  for (int pass = 0; pass < 2; ++pass) {
    const int top = below(size.height);
    const int left = below(size.width);
    const Rect region{top, left, 1 + below(size.height - top), 1 + below(size.width - left)};
    if (outcome(*open_jpeg(file), region, factor) != outcome(*open_stock_jpeg(file), region, factor))
      std::abort();
  }
  return 0;
}
