#include <spng.h>

#include "kernels/image/codec.h"

namespace headrace::image {
namespace {

void check(int status) {
  if (status == SPNG_IO_EOF) fail_truncated("PNG");
  if (status != SPNG_OK && status != SPNG_EOI) fail_damaged("PNG", spng_strerror(status));
}

class PngCodec final : public Codec {
 public:
  explicit PngCodec(std::string_view data) {
    if (!context_) throw std::bad_alloc();
    // Compressed text and colour profiles are inflated though we never use them.
    constexpr size_t kMaxMetadataBytes = size_t{64} << 20;
    check(spng_set_chunk_limits(context_.get(), kMaxMetadataBytes, kMaxMetadataBytes));
    check(spng_set_png_buffer(context_.get(), data.data(), data.size()));
    check(spng_get_ihdr(context_.get(), &header_));
    size_ = checked_size(header_.height, header_.width);
    if (const int status = spng_get_exif(context_.get(), &exif_); status != SPNG_ECHUNKAVAIL) check(status);
  }

  Size size() const override { return size_; }
  std::string_view exif() const override { return {exif_.data, exif_.length}; }

  Image decode(const Rect& region, int channels) override {
    const bool grey =
        channels == 1 && header_.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header_.bit_depth <= 8;
    const bool alpha = channels == 4;
    const int format = grey ? SPNG_FMT_G8 : alpha ? SPNG_FMT_RGBA8 : SPNG_FMT_RGB8;
    const int flags = SPNG_DECODE_PROGRESSIVE | (alpha ? SPNG_DECODE_TRNS : 0);
    check(spng_decode_image(context_.get(), nullptr, 0, format, flags));

    // Rows outside the region are decoded, since any may be damaged, but all into one spare row.
    const Image rows = Image::allocate({region.height, size_.width}, grey ? 1 : alpha ? 4 : 3);
    const Image spare = Image::allocate({1, size_.width}, rows.channels);
    CancelCheck cancel;
    for (int status = SPNG_OK; status != SPNG_EOI;) {
      spng_row_info next{};
      check(spng_get_row_info(context_.get(), &next));
      const int y = static_cast<int>(next.row_num) - region.top;
      status = spng_decode_row(context_.get(), y >= 0 && y < region.height ? rows.row(y) : spare.row(0),
                               rows.stride);
      check(status);
      cancel.after(rows.stride);
    }
    check(spng_decode_chunks(context_.get()));
    return rows.part({0, region.left, region.height, region.width});
  }

 private:
  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context_{spng_ctx_new(0), spng_ctx_free};
  spng_ihdr header_{};
  spng_exif exif_{};
  Size size_;
};

}  // namespace

std::unique_ptr<Codec> open_png(std::string_view data) { return std::make_unique<PngCodec>(data); }

}  // namespace headrace::image
