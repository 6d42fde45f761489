#include <tiffio.h>

#include <cstdio>
#include <cstring>

#include "core/late_library.h"
#include "core/work.h"
#include "kernels/image/codecs/codec.h"
#include "kernels/image/pixels/bands.h"

namespace headrace::image {
namespace {

constexpr int kMostBands = 4096;
constexpr int64_t kMostBytes = int64_t{4} << 30;

// It is loaded on first use, because its codecs would add milliseconds to every command's start.
struct Libtiff {
  template <typename Function>
  static Function* load(const char* name) {
    return library_function<Function>("$ORIGIN/../lib/libheadrace_tiff.so", name,
                                      "decoding TIFF needs libtiff");
  }

  HEADRACE_FUNCTION(TIFFClientOpenExt);
  HEADRACE_FUNCTION(TIFFClose);
  HEADRACE_FUNCTION(TIFFComputeStrip);
  HEADRACE_FUNCTION(TIFFComputeTile);
  HEADRACE_FUNCTION(TIFFGetFieldDefaulted);
  HEADRACE_FUNCTION(TIFFIsTiled);
  HEADRACE_FUNCTION(TIFFOpenOptionsAlloc);
  HEADRACE_FUNCTION(TIFFOpenOptionsFree);
  HEADRACE_FUNCTION(TIFFOpenOptionsSetErrorHandlerExtR);
  HEADRACE_FUNCTION(TIFFOpenOptionsSetMaxSingleMemAlloc);
  HEADRACE_FUNCTION(TIFFOpenOptionsSetWarningHandlerExtR);
  HEADRACE_FUNCTION(TIFFReadDirectory);
  HEADRACE_FUNCTION(TIFFReadEncodedStrip);
  HEADRACE_FUNCTION(TIFFReadEncodedTile);
  HEADRACE_FUNCTION(TIFFReadRGBAImageOriented);
  HEADRACE_FUNCTION(TIFFSetDirectory);
};

const Libtiff& libtiff() {
  static const Libtiff functions;
  return functions;
}

// An open file, which stands at one of its pages.
class TiffFile {
 public:
  explicit TiffFile(std::string_view data) : data_(data) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        libtiff().TIFFOpenOptionsAlloc(), libtiff().TIFFOpenOptionsFree);
    libtiff().TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, this);
    libtiff().TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, this);
    libtiff().TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMostBytes / 4);
    const auto close = [](thandle_t) { return 0; };
    const auto unmap = [](thandle_t, void*, toff_t) {};
    file_.reset(libtiff().TIFFClientOpenExt("TIFF", "r", this, read, read, seek, close, size, map, unmap,
                                            options.get()));
    check(file_ != nullptr);
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return file_.get(); }
  template <typename T>
  T field(uint32_t tag, T value = 0) const {
    libtiff().TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }
  void check(bool succeeded) const {
    if (!succeeded) fail_damaged("TIFF", complaint_[0] != '\0' ? complaint_.data() : "it is cut short");
  }

 private:
  static TiffFile& self(thandle_t file) { return *static_cast<TiffFile*>(file); }
  static toff_t size(thandle_t file) { return self(file).data_.size(); }
  static toff_t seek(thandle_t file, toff_t distance, int whence) {
    return self(file).offset_ = distance + (whence == SEEK_SET   ? 0
                                            : whence == SEEK_CUR ? self(file).offset_
                                                                 : size(file));
  }
  static tmsize_t read(thandle_t file, void* out, tmsize_t count) {
    const size_t copied =
        self(file).data_.copy(static_cast<char*>(out), count, std::min(self(file).offset_, size(file)));
    self(file).offset_ += copied;
    return static_cast<tmsize_t>(copied);
  }
  static int map(thandle_t file, void** start, toff_t* bytes) {
    *start = const_cast<char*>(self(file).data_.data());
    *bytes = size(file);
    return 1;
  }
  static int note(TIFF* /*tiff*/, void* file, const char* /*module*/, const char* format, va_list values) {
    std::vsnprintf(self(file).complaint_.data(), self(file).complaint_.size(), format, values);
    return 1;
  }

  std::string_view data_;
  toff_t offset_ = 0;
  std::array<char, 200> complaint_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, libtiff().TIFFClose};
};

// How a page stores its pixels.
struct Page {
  explicit Page(const TiffFile& file)
      : height(file.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
        width(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
        samples(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        bits(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        format(file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        colours(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {}
  bool operator==(const Page&) const = default;

  DType dtype() const {
    const bool is_signed = format == SAMPLEFORMAT_INT;
    if (format == SAMPLEFORMAT_IEEEFP && (bits == 32 || bits == 64))
      return bits == 32 ? DType::Float32 : DType::Float64;
    if (is_signed || format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) {
      if (bits == 8 || (samples == 1 && (bits == 1 || bits == 2 || bits == 4)))
        return is_signed && bits == 8 ? DType::Int8 : DType::UInt8;
      if (bits == 16) return is_signed ? DType::Int16 : DType::UInt16;
      if (bits == 32) return DType::Int32;
    }
    fail_damaged("TIFF", fmt::format("its samples have {} bits, in format {}", bits, format));
  }

  int64_t height;
  int64_t width;
  int samples;
  int bits;
  int format;
  int colours;
};

class TiffCodec final : public WholeCodec {
 public:
  TiffCodec(std::string_view data, bool all_bands) : file_(data), page_(file_) {
    exif_[kOrientationAt] = static_cast<char>(file_.field<uint16_t>(TIFFTAG_ORIENTATION));
    size_ = checked_size(page_.height, page_.width);
    if (size_.empty() || page_.samples < 1) fail_damaged("TIFF", "it has no pixels");
    if (page_.colours > PHOTOMETRIC_PALETTE) return;  // libtiff makes RGB of YCbCr, CMYK and the like
    layout_ = {page_.samples, page_.dtype()};
    const bool has_indices =
        page_.samples == 1 || (page_.samples == 2 && page_.colours == PHOTOMETRIC_PALETTE);
    if (has_indices && layout_.dtype == DType::UInt8) read_palette();
    has_wide_palette_ =
        page_.colours == PHOTOMETRIC_PALETTE && page_.samples == 1 && layout_.dtype == DType::UInt16;
    if (has_wide_palette_) layout_ = {3, DType::UInt8};
    is_premultiplied_ = !all_bands && page_.colours == PHOTOMETRIC_RGB && page_.samples == 4 &&
                        layout_.dtype == DType::UInt8 && has_associated_alpha();
    if (all_bands && page_.samples == 1 && !is_indexed()) {
      while (pages_ <= kMostBands && libtiff().TIFFReadDirectory(file_.get()) == 1 && Page(file_) == page_)
        ++pages_;
      file_.check(libtiff().TIFFSetDirectory(file_.get(), 0) == 1);
      layout_.channels = pages_;
    }
    if (layout_.channels > kMostBands ||
        size_.pixels() * layout_.channels * static_cast<int64_t>(size_of(layout_.dtype)) > kMostBytes)
      fail("this TIFF file is too large: the limits are {} bands and 4 GiB of pixels.", kMostBands);
  }

  std::string_view exif() const override { return exif_; }
  std::string_view decoder() const override { return "TIFF, libtiff"; }

  Image decode(const Rect& region, int channels) override {
    Image stored = WholeCodec::decode(region, channels);
    if (!has_wide_palette_) return stored;
    const std::array<uint16_t*, 3> maps = colour_maps();
    const Image rgb = Image::allocate(stored.size, 3);
    for (int y = 0; y < rgb.size.height; ++y) {
      for (int at = 0; at < 3 * rgb.size.width; ++at)
        rgb.row(y)[at] = maps[at % 3][stored.row<uint16_t>(y)[at / 3]] >> 8;
    }
    return rgb;
  }

  Image samples() override {
    if (page_.colours > PHOTOMETRIC_PALETTE) return read_as_rgb();
    Image image = Image::allocate(size_, is_indexed() ? page_.samples : layout_.channels, page_.dtype());
    for (int page = 0; page < pages_; ++page) {
      file_.check(page == 0 || libtiff().TIFFReadDirectory(file_.get()) == 1);
      const bool is_planar = file_.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
      for (int plane = 0; plane < (is_planar ? page_.samples : 1); ++plane)
        read_plane(image, page + plane, plane, is_planar ? 1 : page_.samples);
    }
    if (page_.bits == 32 && page_.format == SAMPLEFORMAT_UINT &&
        std::ranges::any_of(std::span(image.row<int32_t>(0), size_.pixels() * image.channels),
                            [](int32_t value) { return value < 0; }))
      fail("this file stores numbers that int32 cannot hold.");
    if (is_premultiplied_) divide_by_alpha(image);
    return image;
  }

 private:
  static constexpr size_t kOrientationAt = 18;

  bool is_indexed() const { return palette_ || has_wide_palette_; }

  std::array<uint16_t*, 3> colour_maps() const {
    std::array<uint16_t*, 3> maps{};
    file_.check(
        libtiff().TIFFGetFieldDefaulted(file_.get(), TIFFTAG_COLORMAP, maps.data(), &maps[1], &maps[2]) == 1);
    return maps;
  }

  bool has_associated_alpha() const {
    uint16_t count = 0;
    uint16_t* kinds = nullptr;
    libtiff().TIFFGetFieldDefaulted(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count == 1 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  }

  static void divide_by_alpha(const Image& rgba) {
    for (int y = 0; y < rgba.size.height; ++y) {
      for (uint8_t* pixel = rgba.row(y); pixel != rgba.row(y) + rgba.row_bytes(); pixel += 4) {
        const int alpha = pixel[3];
        if (alpha == 255) continue;
        for (uint8_t& level : std::span(pixel, 3))
          level = alpha == 0 ? 0 : std::min(level * 255 / alpha, 255);
      }
    }
  }

  // Grey of under 8 bits, or in which 0 is white, also gets one.
  void read_palette() {
    const int top = (1 << page_.bits) - 1;
    std::array<uint16_t*, 3> maps{};
    if (page_.colours == PHOTOMETRIC_PALETTE) {
      maps = colour_maps();
      layout_.channels = page_.samples == 2 ? 4 : 3;
    } else if (page_.bits == 8 && page_.colours != PHOTOMETRIC_MINISWHITE) {
      return;
    }
    Palette& palette = palette_.emplace();
    for (int index = 0; index <= top; ++index) {
      const int grey = 255 * (page_.colours == PHOTOMETRIC_MINISWHITE ? top - index : index) / top;
      for (size_t colour = 0; colour < maps.size(); ++colour)
        palette[index][colour] = maps[0] != nullptr ? maps[colour][index] >> 8 : grey;
      palette[index][3] = 255;
    }
  }

  // Reads strips or tiles that have `bands` of the image's, from `band` on.
  void read_plane(const Image& image, int band, int plane, int bands) {
    TIFF* file = file_.get();
    const bool is_tiled = libtiff().TIFFIsTiled(file) != 0;
    const int64_t height = is_tiled
                               ? file_.field<uint32_t>(TIFFTAG_TILELENGTH)
                               : std::min<int64_t>(file_.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), size_.height);
    const int64_t width = is_tiled ? file_.field<uint32_t>(TIFFTAG_TILEWIDTH) : size_.width;
    const int64_t row_bytes = (width * bands * page_.bits + 7) / 8;
    if (height < 1 || width < 1 || row_bytes > kMostBytes / height)
      fail_damaged("TIFF", "its tiles are empty or huge");
    const bool in_place = !is_tiled && bands == image.channels && page_.bits >= 8;
    const Buffer block(in_place ? 0 : height * row_bytes);
    for (int64_t top = 0; top < size_.height; top += height) {
      const int64_t rows = std::min(height, size_.height - top);
      for (int64_t left = 0; left < size_.width; left += width) {
        throw_if_cancelled();
        auto* stored =
            reinterpret_cast<uint8_t*>(in_place ? image.row<std::byte>(static_cast<int>(top)) : block.data());
        const int64_t bytes = (is_tiled ? height : rows) * row_bytes;
        file_.check((is_tiled
                         ? libtiff().TIFFReadEncodedTile(
                               file, libtiff().TIFFComputeTile(file, left, top, 0, plane), stored, bytes)
                         : libtiff().TIFFReadEncodedStrip(file, libtiff().TIFFComputeStrip(file, top, plane),
                                                          stored, bytes)) == bytes);
        for (int64_t y = 0; y < rows && !in_place; ++y) {
          uint8_t* out =
              image.row(static_cast<int>(top + y)) + left * image.pixel_bytes() + band * size_of(image.dtype);
          place_row(stored + y * row_bytes, std::min(width, size_.width - left), bands * size_of(image.dtype),
                    out, image.pixel_bytes());
        }
      }
    }
  }

  void place_row(const uint8_t* in, int64_t pixels, size_t bytes, uint8_t* out, size_t step) const {
    const int bits = page_.bits;
    const auto spread = [&](auto size) {
      for (int64_t x = 0; x < pixels; ++x) std::memcpy(out + x * step, in + x * size, size);
    };
    if (bits < 8) {
      for (int64_t x = 0; x < pixels; ++x)
        out[x] = in[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
    } else if (bytes == step) {
      std::memcpy(out, in, pixels * bytes);
    } else if (bytes <= 2) {
      bytes == 1 ? spread(std::integral_constant<size_t, 1>()) : spread(std::integral_constant<size_t, 2>());
    } else {
      bytes == 4 ? spread(std::integral_constant<size_t, 4>()) : spread(bytes);
    }
  }

  Image read_as_rgb() {
    const Image rgba = Image::allocate(size_, 4);
    // Asked for the file's own orientation, it turns nothing.
    file_.check(libtiff().TIFFReadRGBAImageOriented(file_.get(), size_.width, size_.height,
                                                    rgba.row<uint32_t>(0),
                                                    file_.field<uint16_t>(TIFFTAG_ORIENTATION), 1) == 1);
    return with_channels(rgba, 3);
  }

  TiffFile file_;
  Page page_;
  // It holds only the orientation. The file itself would do, were it never a BigTIFF one.
  std::string exif_{"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x01\0\0\0\0\0\0\0", 26};
  bool has_wide_palette_ = false;  // of 65,536 colours
  bool is_premultiplied_ = false;
  int pages_ = 1;
};

}  // namespace

std::unique_ptr<Codec> open_tiff(std::string_view data, bool all_bands) {
  return std::make_unique<TiffCodec>(data, all_bands);
}

}  // namespace headrace::image
