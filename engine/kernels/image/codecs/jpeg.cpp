#include "kernels/image/codecs/jpeg.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/codecs/codec.h"
#include "kernels/image/codecs/jpeg_scan.h"
#include "kernels/image/pixels/color.h"

// After jpeglib.h, which decides the messages that it lists.
#include <jerror.h>

namespace headrace::image {
namespace {

using namespace std::string_view_literals;

// Each scan is a pass over the whole image, and may take only a few bytes. Encoders write about ten.
constexpr int kMaxScans = 256;

// Walks the markers up to the end of the image, and returns the EXIF block met on the way. A thumbnail's own
// end marker lies inside a segment, which is stepped over; bytes after the end are not looked at.
std::string_view check_markers(std::string_view data) {
  constexpr uint8_t kStartOfImage = 0xD8;
  constexpr uint8_t kEndOfImage = 0xD9;
  constexpr uint8_t kStartOfScan = 0xDA;
  constexpr uint8_t kExif = 0xE1;
  const auto byte = [data](size_t at) {
    if (at >= data.size()) fail_truncated("JPEG");
    return static_cast<uint8_t>(data[at]);
  };

  std::string_view exif;
  int scans = 0;
  for (size_t at = 2;;) {
    at = std::min(data.find('\xFF', at), data.size()) + 1;
    const uint8_t marker = byte(at);
    if (marker == kEndOfImage) return exif;
    if (marker == kStartOfImage) fail_truncated("JPEG");
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker & 0xF8) != JPEG_RST0;
    if (!has_length) continue;

    const size_t length = std::max(byte(at + 1) << 8 | byte(at + 2), 2);
    const std::string_view segment = data.substr(at + 3, length - 2);
    if (marker == kExif && scans == 0 && exif.empty() && segment.starts_with("Exif\0\0"sv)) exif = segment;
    if (marker == kStartOfScan && ++scans > kMaxScans) {
      fail_damaged("JPEG", fmt::format("it has more than {} scans", kMaxScans));
    }
    at += 1 + length;
  }
}

// Exceptions pass through libjpeg as its documented longjmp would: it keeps all its state in the
// decompressor.
[[noreturn]] void on_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  fail_damaged("JPEG", message.data());
}

// libjpeg only warns when it makes up pixels. Its other warnings are about harmless quirks.
void on_message(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF) fail_truncated("JPEG");
  if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    on_error(jpeg);
  }
}

struct Decompressor : jpeg_decompress_struct {
  Decompressor() : jpeg_decompress_struct{} {
    err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
    jpeg_create_decompress(this);
    monitor.progress_monitor = [](j_common_ptr) { throw_if_cancelled(); };
    progress = &monitor;
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(this); }

  // With plenty of input, libjpeg's Huffman decoder takes a fast path that ignores bad codes. Small pieces
  // prevent that.
  void feed_in_small_pieces() {
    unfed = std::exchange(src->bytes_in_buffer, 0);
    fed_to = src->next_input_byte;
    src->fill_input_buffer = [](j_decompress_ptr caller) -> boolean {
      constexpr size_t kPieceBytes = 256;
      auto& self = *static_cast<Decompressor*>(caller);
      if (self.unfed == 0) fail_truncated("JPEG");
      const size_t piece = std::min(self.unfed, kPieceBytes);
      self.src->next_input_byte = std::exchange(self.fed_to, self.fed_to + piece);
      self.src->bytes_in_buffer = piece;
      self.unfed -= piece;
      return TRUE;
    };
  }

  const JOCTET* fed_to = nullptr;
  size_t unfed = 0;
  jpeg_error_mgr errors{};
  jpeg_progress_mgr monitor{};
};

class JpegCodec final : public Codec {
 public:
  JpegCodec(std::string_view data, bool stock_only)
      : data_(data), stock_only_(stock_only), exif_(check_markers(data)) {
    read_header();
    size_ = checked_size(jpeg_.image_height, jpeg_.image_width);
    if (jpeg_.jpeg_color_space == JCS_UNKNOWN) {
      fail_damaged("JPEG", fmt::format("it has {} channels", jpeg_.num_components));
    }
  }

  Size size() const override { return size_; }
  std::string_view exif() const override { return exif_; }

  bool shrink(int factor) override {
    jpeg_.scale_denom = factor;
    jpeg_calc_output_dimensions(&jpeg_);
    size_ = checked_size(jpeg_.output_height, jpeg_.output_width);
    return true;
  }

  Image decode(const Rect& region, int channels) override {
    const bool inks = jpeg_.out_color_space == JCS_CMYK;
    if (!inks && channels != 1) jpeg_.out_color_space = channels == 4 ? JCS_EXT_RGBA : JCS_RGB;
    const Image pixels = decode_region(region);
    return inks ? rgb_from_inks(pixels) : pixels;
  }

 private:
  void read_header() {
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(data_.data()), data_.size());
    jpeg_read_header(&jpeg_, TRUE);
  }

  void start_again() {
    const auto scale = jpeg_.scale_denom;
    const auto colors = jpeg_.out_color_space;
    jpeg_abort_decompress(&jpeg_);
    read_header();
    jpeg_.scale_denom = scale;
    jpeg_.out_color_space = colors;
  }

  // On each path all the coded data is read, so that damage outside the region is found too.
  Image decode_region(const Rect& region) {
    if (jpeg_has_multiple_scans(&jpeg_) != FALSE) {
      MemoryCharge coefficients;
      coefficients.set(coefficient_bytes());
      jpeg_start_decompress(&jpeg_);
      return read_rows(region.top, region.height).part({0, region.left, region.height, region.width});
    }
    if (jpeg_.arith_code == FALSE && !stock_only_) {
      try {
        return decode_cropped(region);
      } catch (const HuffmanScan::Unsupported&) {
        start_again();
      }
    }
    jpeg_.feed_in_small_pieces();
    jpeg_start_decompress(&jpeg_);
    return read_rows(0, size_.height).part(region);
  }

  Image decode_cropped(const Rect& region) {
    jpeg_start_decompress(&jpeg_);
    const int left = narrow_to(region);
    HuffmanScan scan(jpeg_, left, region.size() == size_ ? std::string_view() : data_);
    const Image rows = read_rows(region.top, region.height);
    scan.check_the_rest();
    return rows.part({0, region.left - left, region.height, region.width});
  }

  size_t coefficient_bytes() const {
    size_t blocks = 0;
    for (const jpeg_component_info& component : std::span(jpeg_.comp_info, jpeg_.num_components)) {
      blocks += size_t{component.width_in_blocks} * component.height_in_blocks;
    }
    return blocks * sizeof(JBLOCK);
  }

  // Limits decoding to the region's columns or a few more, and returns the first.
  int narrow_to(const Rect& region) {
    // libjpeg-turbo 2 misjudges the width of subsampled colour when it both scales and crops.
    if (jpeg_.scale_denom != 1) return 0;
    // Subsampled colour is interpolated from its neighbours, which must be decoded too.
    const int margin = jpeg_.max_h_samp_factor > 1 ? 2 * jpeg_.max_h_samp_factor : 0;
    JDIMENSION left = std::max(region.left - margin, 0);
    JDIMENSION width = std::min(region.right() + margin, size_.width) - left;
    jpeg_crop_scanline(&jpeg_, &left, &width);
    return static_cast<int>(left);
  }

  Image read_rows(int top, int count) {
    Image rows = Image::allocate({count, static_cast<int>(jpeg_.output_width)}, jpeg_.output_components);
    jpeg_skip_scanlines(&jpeg_, top);
    std::array<JSAMPROW, 16> pointers;
    for (int y = 0; y < count;) {
      const int wanted = std::min<int>(pointers.size(), count - y);
      for (int i = 0; i < wanted; ++i) pointers[i] = rows.row(y + i);
      const JDIMENSION read = jpeg_read_scanlines(&jpeg_, pointers.data(), wanted);
      assert(read > 0);
      y += static_cast<int>(read);
    }
    return rows;
  }

  std::string_view data_;
  bool stock_only_;
  std::string_view exif_;
  Decompressor jpeg_;
  Size size_;
};

}  // namespace

std::unique_ptr<Codec> open_jpeg(std::string_view data) { return std::make_unique<JpegCodec>(data, false); }
std::unique_ptr<Codec> open_stock_jpeg(std::string_view data) {
  return std::make_unique<JpegCodec>(data, true);
}

}  // namespace headrace::image
