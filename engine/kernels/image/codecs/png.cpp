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

// What a walk over a file's chunks finds.
struct Chunks {
  explicit Chunks(std::string_view file) {
    constexpr size_t kFrameBytes = 12;  // a chunk's length, type and checksum
    constexpr std::string_view kEnd{"\0\0\0\0IEND\xAE\x42\x60\x82", kFrameBytes};
    std::string_view rest = file.substr(std::min<size_t>(8, file.size()));
    bool has_pixels = false;
    while (rest.size() >= kFrameBytes && rest[4] != '\0') {
      const size_t size = big_endian_at(rest);
      const std::string_view type = rest.substr(4, 4);
      if (type == "IEND" || size > rest.size() - kFrameBytes) return;
      if (type == "eXIf" && exif.empty()) exif = rest.substr(8, size);
      has_pixels |= type == "IDAT";
      rest.remove_prefix(size + kFrameBytes);
    }
    if (has_pixels && (kEnd.starts_with(rest) || rest.find_first_not_of('\0') == rest.npos))
      (with_end = file.substr(0, file.size() - rest.size())) += kEnd;
  }

  std::string_view exif;  // which may follow the pixels
  std::string with_end;   // the whole file, if it lacks only its last chunk
};

class PngCodec final : public Codec {
 public:
  explicit PngCodec(std::string_view data, bool stock_only = false)
      : chunks_(data), data_(chunks_.with_end.empty() ? data : chunks_.with_end), stock_only_(stock_only) {
    if (!context_) throw std::bad_alloc();
    // Compressed text and colour profiles are inflated though we never use them.
    constexpr size_t kMaxMetadataBytes = size_t{64} << 20;
    check(spng_set_chunk_limits(context_.get(), kMaxMetadataBytes, kMaxMetadataBytes));
    check(spng_set_png_buffer(context_.get(), data_.data(), data_.size()));
    check(spng_get_ihdr(context_.get(), &header_));
    size_ = checked_size(header_.height, header_.width);
    spng_trns transparency{};
    const int status = spng_get_trns(context_.get(), &transparency);
    if (status != SPNG_ECHUNKAVAIL) check(status);
    layout_ = {header_.color_type != SPNG_COLOR_TYPE_INDEXED ? kSamplesByColorType[header_.color_type]
               : status == SPNG_OK                           ? 4
                                                             : 3,
               header_.bit_depth == 16 ? DType::UInt16 : DType::UInt8, true};
  }

  Size size() const override { return size_; }
  Layout layout() const override { return layout_; }
  std::string_view exif() const override { return chunks_.exif; }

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

  Image samples() override {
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
    Palette colours{};
    std::memcpy(colours.data(), palette.entries, sizeof colours);
    return apply_palette(indices->part({0, region.left, region.height, region.width}), colours, 3);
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
  Chunks chunks_;
  std::string_view data_;
  bool stock_only_;
  std::string_view decoder_ = "PNG, libspng";
  spng_ihdr header_{};
  Layout layout_;
  Size size_;
};

}  // namespace

std::unique_ptr<Codec> open_png(std::string_view data) { return std::make_unique<PngCodec>(data); }

std::unique_ptr<Codec> open_stock_png(std::string_view data) {
  return std::make_unique<PngCodec>(data, true);
}

}  // namespace headrace::image
