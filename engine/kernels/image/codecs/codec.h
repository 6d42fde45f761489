#pragma once

#include <memory>
#include <string_view>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// The decoder of one file whose header has been read. It sees pixels as stored, before any orientation.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  virtual Size size() const = 0;
  // The EXIF block; empty when there is none.
  virtual std::string_view exif() const { return {}; }
  // The format and the library or path that decoded it, for the report.
  virtual std::string_view decoder() const = 0;
  // Asks for sides `factor` (2, 4 or 8) times shorter, rounded up. Returns whether the format can do that.
  virtual bool shrink(int /*factor*/) { return false; }
  // It may be called only once. The result is grey, RGB or RGBA. It has the wanted `channels` if that costs
  // the decoder nothing.
  virtual Image decode(const Rect& region, int channels) = 0;
};

std::unique_ptr<Codec> open_jpeg(std::string_view data);
std::unique_ptr<Codec> open_png(std::string_view data);
std::unique_ptr<Codec> open_webp(std::string_view data);
std::unique_ptr<Codec> open_bmp(std::string_view data);

[[noreturn]] void fail_truncated(std::string_view format);
[[noreturn]] void fail_damaged(std::string_view format, std::string_view detail);

}  // namespace headrace::image
