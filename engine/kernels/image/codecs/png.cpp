#include "kernels/image/codecs/png.h"

#include <spng.h>

#include <algorithm>
#include <cstring>

#include "kernels/image/codecs/png_rows.h"

namespace headrace::image {
namespace {

constexpr int kSamplesByColorType[] = {1, 0, 3, 1, 2, 0, 4};

void check(int status) {
  if (status == SPNG_IO_EOF) fail_truncated("PNG");
  if (status != SPNG_OK && status != SPNG_EOI) fail_damaged("PNG", spng_strerror(status));
}

class PngCodec final : public Codec {
 public:
  explicit PngCodec(std::string_view data, bool stock_only = false) : data_(data), stock_only_(stock_only) {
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

  std::string_view decoder() const override { return decoder_; }

  Image decode(const Rect& region, int channels) override {
    // Other kinds need a palette or a transparent colour applied.
    const bool is_as_stored = header_.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
                              (channels != 4 && (header_.color_type == SPNG_COLOR_TYPE_TRUECOLOR ||
                                                 header_.color_type == SPNG_COLOR_TYPE_GRAYSCALE));
    if (const std::optional<Image> rows = is_as_stored ? decode_quickly(region) : std::nullopt)
      return rows->part({0, region.left, region.height, region.width});
    const bool has_palette = header_.color_type == SPNG_COLOR_TYPE_INDEXED;
    if (const std::optional<Image> rows =
            has_palette && channels != 4 ? decode_by_palette(region) : std::nullopt)
      return *rows;
    const bool grey =
        channels == 1 && header_.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header_.bit_depth <= 8;
    const bool alpha = channels == 4;
    const int format = grey ? SPNG_FMT_G8 : alpha ? SPNG_FMT_RGBA8 : SPNG_FMT_RGB8;
    const int flags = SPNG_DECODE_PROGRESSIVE | (alpha ? SPNG_DECODE_TRNS : 0);
    check(spng_decode_image(context_.get(), nullptr, 0, format, flags));

    const Image rows = Image::allocate({region.height, size_.width}, grey ? 1 : alpha ? 4 : 3);
    read_rows(rows, region.top);
    return rows.part({0, region.left, region.height, region.width});
  }

  Image decode_samples() {
    if (const std::optional<Image> rows = decode_quickly(Rect::all_of(size_))) return *rows;
    check(spng_decode_image(context_.get(), nullptr, 0, SPNG_FMT_PNG, SPNG_DECODE_PROGRESSIVE));
    const int depth = header_.bit_depth;
    Image rows = Image::allocate(size_, kSamplesByColorType[header_.color_type],
                                 depth == 16 ? DType::UInt16 : DType::UInt8);
    // Interlaced passes OR their bits into shared bytes, which must therefore start as zero.
    if (depth < 8) std::fill_n(rows.row(0), rows.stride * size_.height, 0);
    read_rows(rows, 0);
    for (int y = 0; depth < 8 && y < size_.height; ++y) {
      uint8_t* row = rows.row(y);
      for (int x = size_.width - 1; x >= 0; --x)
        row[x] = row[x * depth / 8] >> (8 - depth - x * depth % 8) & ((1 << depth) - 1);
    }
    return rows;
  }

 private:
  std::optional<Image> decode_quickly(const Rect& region) {
    if (stock_only_ || header_.bit_depth != 8 || header_.interlace_method != SPNG_INTERLACE_NONE)
      return std::nullopt;
    std::optional<Image> rows =
        decode_png_rows(data_, size_, kSamplesByColorType[header_.color_type], region);
    if (rows) decoder_ = "PNG, fast";
    return rows;
  }

  std::optional<Image> decode_by_palette(const Rect& region) {
    spng_plte palette{};
    if (spng_get_plte(context_.get(), &palette) != SPNG_OK) return std::nullopt;
    const std::optional<Image> indices = decode_quickly(region);
    if (!indices) return std::nullopt;
    Image colours = Image::allocate(region.size(), 3);
    for (int y = 0; y < region.height; ++y) {
      const uint8_t* index = indices->row(y) + region.left;
      uint8_t* out = colours.row(y);
      for (int x = 0; x < region.width; ++x, out += 3) std::memcpy(out, &palette.entries[index[x]], 3);
    }
    return colours;
  }

  // Rows outside those wanted are decoded, since any may be damaged, but all into one spare row.
  void read_rows(const Image& rows, int top) {
    const Image spare = Image::allocate({1, size_.width}, rows.channels, rows.dtype);
    CancelCheck cancel;
    for (int status = SPNG_OK; status != SPNG_EOI;) {
      spng_row_info next{};
      check(spng_get_row_info(context_.get(), &next));
      const int y = static_cast<int>(next.row_num) - top;
      status = spng_decode_row(context_.get(), y >= 0 && y < rows.size.height ? rows.row(y) : spare.row(0),
                               rows.stride);
      check(status);
      cancel.after(rows.stride);
    }
    check(spng_decode_chunks(context_.get()));
  }

  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context_{spng_ctx_new(0), spng_ctx_free};
  std::string_view data_;
  bool stock_only_;
  std::string_view decoder_ = "PNG, libspng";
  spng_ihdr header_{};
  spng_exif exif_{};
  Size size_;
};

}  // namespace

std::unique_ptr<Codec> open_png(std::string_view data) { return std::make_unique<PngCodec>(data); }

std::unique_ptr<Codec> open_stock_png(std::string_view data) {
  return std::make_unique<PngCodec>(data, true);
}

Image decode_png_samples(std::string_view data) { return PngCodec(data).decode_samples(); }

}  // namespace headrace::image
