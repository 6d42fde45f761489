#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <cstring>

#include "core/work.h"
#include "kernels/image/codecs/codec.h"

namespace headrace::image {
namespace {

// An animation gives its first frame.
class WebpCodec final : public Codec {
 public:
  explicit WebpCodec(std::string_view data) {
    const WebPData whole{reinterpret_cast<const uint8_t*>(data.data()), data.size()};
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    chunks_.reset(WebPDemuxPartial(&whole, &state));
    if (state == WEBP_DEMUX_PARSING_HEADER || state == WEBP_DEMUX_PARSED_HEADER) fail_truncated("WebP");
    if (!chunks_ || WebPDemuxGetFrame(chunks_.get(), 1, &frame_) == 0 || frame_.complete == 0) {
      fail_damaged("WebP", "its chunks hold no whole image");
    }
    size_ = checked_size(WebPDemuxGetI(chunks_.get(), WEBP_FF_CANVAS_HEIGHT),
                         WebPDemuxGetI(chunks_.get(), WEBP_FF_CANVAS_WIDTH));
  }

  Size size() const override { return size_; }
  Layout layout() const override { return {frame_.has_alpha != 0 ? 4 : 3}; }
  std::string_view decoder() const override { return "WebP, libwebp"; }

  std::string_view exif() const override {
    WebPChunkIterator found{};
    if (WebPDemuxGetChunk(chunks_.get(), "EXIF", 1, &found) == 0) return {};
    return {reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size};
  }

  Image decode(const Rect& region, int channels) override {
    const Image canvas = Image::allocate(size_, channels == 4 ? 4 : 3);
    const Image frame = canvas.part({frame_.y_offset, frame_.x_offset, frame_.height, frame_.width});
    CancelCheck cancel;
    for (int y = 0; frame.size != size_ && y < size_.height; ++y) {
      std::memset(canvas.row(y), 0, canvas.stride);
      cancel.after(canvas.stride);
    }
    decode_frame(frame);
    return canvas.part(region);
  }

 private:
  // The decoder cannot be interrupted, so it is given the file a piece at a time.
  void decode_frame(const Image& out) const {
    constexpr int64_t kPixelsPerPiece = 1 << 20;
    const std::unique_ptr<WebPIDecoder, decltype(&WebPIDelete)> decoder(
        WebPINewRGB(out.channels == 4 ? MODE_RGBA : MODE_RGB, out.row(0),
                    (out.size.height - 1) * out.stride + out.row_bytes(), static_cast<int>(out.stride)),
        WebPIDelete);
    if (!decoder) throw std::bad_alloc();

    const WebPData& data = frame_.fragment;
    const size_t piece = data.size / (out.size.pixels() / kPixelsPerPiece + 1) + 1;
    VP8StatusCode status = VP8_STATUS_SUSPENDED;
    for (size_t given = 0; status == VP8_STATUS_SUSPENDED && given < data.size;) {
      throw_if_cancelled();
      given = std::min(given + piece, data.size);
      status = WebPIUpdate(decoder.get(), data.bytes, given);
    }
    if (status != VP8_STATUS_OK) fail_damaged("WebP", "its pixels do not decode");
  }

  std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks_{nullptr, WebPDemuxDelete};
  WebPIterator frame_{};
  Size size_;
};

}  // namespace

std::unique_ptr<Codec> open_webp(std::string_view data) { return std::make_unique<WebpCodec>(data); }

}  // namespace headrace::image
