#pragma once

#include <memory>
#include <string_view>

#include <algorithm>
#include <array>
#include <optional>
#include "kernels/image/pixels/image.h"

namespace headrace::image {

// What a file's pixels hold, once any palette is applied.
struct Layout {
  int channels = 3;
  DType dtype = DType::UInt8;
  bool scales_itself = false;  // Codec::decode can be used although the layout is not usual

  bool is_usual() const { return dtype == DType::UInt8 && (channels == 1 || channels == 3 || channels == 4); }
};

// The decoder of one file whose header has been read. It sees pixels as stored, before any orientation.
class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  virtual Size size() const = 0;
  virtual Layout layout() const = 0;
  // The EXIF block; empty when there is none.
  virtual std::string_view exif() const { return {}; }
  // The format and the library or path that decoded it, for the report.
  virtual std::string_view decoder() const = 0;
  // Asks for sides `factor` (2, 4 or 8) times shorter, rounded up. Returns whether the format can do that.
  virtual bool shrink(int /*factor*/) { return false; }
  // It may be called only once. The result is grey, RGB or RGBA. It has the wanted `channels` if that costs
  // the decoder nothing.
  virtual Image decode(const Rect& region, int channels) = 0;
  // In place of decode(): the whole image's numbers as they are stored, with no palette or scale applied.
  virtual Image samples() { return decode(Rect::all_of(size()), layout().channels); }
};

using Palette = std::array<std::array<uint8_t, 4>, 256>;  // RGBA

// The first `channels` values of each index's colour. A second channel of `indices` is alpha.
Image apply_palette(const Image& indices, const Palette& palette, int channels);

// A codec that can only give all its samples at once.
class WholeCodec : public Codec {
 public:
  Size size() const final { return size_; }
  Layout layout() const final { return layout_; }
  Image decode(const Rect& region, int channels) override {
    const Image stored = samples().part(region);
    return palette_ ? apply_palette(stored, *palette_, layout_.channels == 1 ? 1 : std::max(channels, 3))
                    : stored;
  }
  Image samples() override = 0;

 protected:
  Size size_;
  Layout layout_;
  std::optional<Palette> palette_;
};

// Tells the format by the content. With `all_bands`, a TIFF file's pages may be its bands.
std::unique_ptr<Codec> open_codec(std::string_view data, bool all_bands = false);

std::unique_ptr<Codec> open_jpeg(std::string_view data);
std::unique_ptr<Codec> open_png(std::string_view data);
std::unique_ptr<Codec> open_webp(std::string_view data);
std::unique_ptr<Codec> open_bmp(std::string_view data);
std::unique_ptr<Codec> open_gif(std::string_view data);
std::unique_ptr<Codec> open_tiff(std::string_view data, bool all_bands);
// For "PNM", and the rarer kinds of "BMP".
std::unique_ptr<Codec> open_with_ffmpeg(std::string_view data, std::string_view format);

[[noreturn]] void fail_truncated(std::string_view format);
[[noreturn]] void fail_damaged(std::string_view format, std::string_view detail);

}  // namespace headrace::image
