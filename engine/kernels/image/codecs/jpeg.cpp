#include "kernels/image/codecs/jpeg.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/codecs/codec.h"
#include "kernels/image/codecs/jpeg_progressive.h"
#include "kernels/image/codecs/jpeg_scan.h"
#include "kernels/image/pixels/color.h"

// After jpeglib.h, which decides the messages that it lists.
#include <jerror.h>

namespace headrace::image {
namespace {

using namespace std::string_view_literals;

// Each scan is a pass over the whole image, and may take only a few bytes. Encoders write about ten.
constexpr int kMaxScans = 256;

struct Markers {
  std::string_view exif;
  std::string with_end;  // the whole file, if it stops within a scan
};

// The file without any padding, and with its end marker. Decoding then fails unless every block was there.
std::string with_end_marker(std::string_view data) {
  const size_t size = data.find_last_not_of('\0') + 1;
  // A zero is data if it is the only one, or follows 0xFF.
  const bool keeps_a_zero = size < data.size() && (size + 1 == data.size() || data[size - 1] == '\xFF');
  return std::string(data.substr(0, size + (keeps_a_zero ? 1 : 0))) + "\xFF\xD9";
}

// Walks the markers up to the end of the image. A thumbnail's own end marker lies inside a segment, which is
// stepped over; bytes after the end are not looked at.
Markers check_markers(std::string_view data) {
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
    if (at > data.size()) fail_truncated("JPEG");
    at = std::min(data.find('\xFF', at), data.size()) + 1;
    if (at >= data.size() && scans > 0) return {exif, with_end_marker(data)};
    const uint8_t marker = byte(at);
    if (marker == kEndOfImage) return {exif};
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
    monitor.progress_monitor = [](j_common_ptr caller) {
      throw_if_cancelled();
      if (ProgressiveScans* own =
              static_cast<Decompressor*>(reinterpret_cast<j_decompress_ptr>(caller))->scans)
        own->take_over_any_new_scan();
    };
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

  ProgressiveScans* scans = nullptr;
  const JOCTET* fed_to = nullptr;
  size_t unfed = 0;
  jpeg_error_mgr errors{};
  jpeg_progress_mgr monitor{};
};

class JpegCodec final : public Codec {
 public:
  JpegCodec(std::string_view data, bool stock_only)
      : markers_(check_markers(data)),
        data_(markers_.with_end.empty() ? data : markers_.with_end),
        stock_only_(stock_only) {
    read_header();
    size_ = checked_size(jpeg_.image_height, jpeg_.image_width);
    if (jpeg_.jpeg_color_space == JCS_UNKNOWN) {
      fail_damaged("JPEG", fmt::format("it has {} channels", jpeg_.num_components));
    }
  }

  Size size() const override { return size_; }
  Layout layout() const override { return {jpeg_.num_components == 1 ? 1 : 3}; }
  std::string_view exif() const override { return markers_.exif; }
  std::string_view decoder() const override { return decoder_; }

  bool shrink(int factor) override {
    jpeg_.scale_denom = factor;
    jpeg_calc_output_dimensions(&jpeg_);
    size_ = checked_size(jpeg_.output_height, jpeg_.output_width);
    return true;
  }

  Image decode(const Rect& region, int channels) override {
    const bool inks = jpeg_.out_color_space == JCS_CMYK;
    if (!inks && channels != 1) jpeg_.out_color_space = channels == 4 ? JCS_EXT_RGBA : JCS_RGB;
    const Image pixels = markers_.with_end.empty() ? decode_region(region) : decode_unended(region);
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
    jpeg_.scans = nullptr;
    jpeg_abort_decompress(&jpeg_);
    read_header();
    jpeg_.scale_denom = scale;
    jpeg_.out_color_space = colors;
  }

  // Only Huffman codes show where they are cut short, and only a progressive file counts its scans.
  Image decode_unended(const Rect& region) {
    const bool is_progressive = jpeg_.progressive_mode != FALSE;
    try {
      if (jpeg_.arith_code == FALSE && (is_progressive || jpeg_has_multiple_scans(&jpeg_) == FALSE)) {
        Image pixels = decode_region(region);
        if (!is_progressive || has_all_scans()) return pixels;
      }
    } catch (const Error&) {  // the missing end is the likelier cause
    }
    fail_truncated("JPEG");
  }

  bool has_all_scans() const {
    return std::all_of(jpeg_.coef_bits, jpeg_.coef_bits + jpeg_.num_components, [](const auto& missing_bits) {
      return std::ranges::count(missing_bits, 0) == DCTSIZE2;
    });
  }

  // On each path all the coded data is read, so that damage outside the region is found too.
  Image decode_region(const Rect& region) {
    const bool has_many_scans = jpeg_has_multiple_scans(&jpeg_) != FALSE;
    MemoryCharge coefficients;
    if (has_many_scans) coefficients.set(coefficient_bytes());
    const bool is_progressive = jpeg_.progressive_mode != FALSE;
    if (!stock_only_ && jpeg_.arith_code == FALSE && jpeg_.data_precision == 8 &&
        (is_progressive || !has_many_scans)) {
      try {
        Image pixels = is_progressive ? decode_progressive(region) : decode_cropped(region);
        decoder_ = "JPEG, fast";
        return pixels;
      } catch (const UnsupportedScan&) {
        start_again();
      }
    }
    if (!has_many_scans) jpeg_.feed_in_small_pieces();
    jpeg_start_decompress(&jpeg_);
    if (!has_many_scans) return read_rows(0, size_.height).part(region);
    return read_rows(region.top, region.height).part({0, region.left, region.height, region.width});
  }

  Image decode_progressive(const Rect& region) {
    const auto scale = static_cast<int>(jpeg_.scale_denom);
    const auto scans = std::make_unique<ProgressiveScans>(
        jpeg_, Rect{region.top * scale, region.left * scale, region.height * scale, region.width * scale});
    jpeg_.scans = scans.get();
    jpeg_start_decompress(&jpeg_);
    jpeg_.scans = nullptr;
    // Where scans are missing, libjpeg smooths each block by its neighbours, which a crop would cut off.
    const int left = has_all_scans() ? narrow_to(region) : 0;
    return read_rows(region.top, region.height).part({0, region.left - left, region.height, region.width});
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

  Markers markers_;
  std::string_view data_;
  bool stock_only_;
  std::string_view decoder_ = "JPEG, libjpeg";
  Decompressor jpeg_;
  Size size_;
};

std::string trial_file(Size size, bool progressive) {
  const Image pixels = Image::allocate(size, 3);
  for (int y = 0; y < size.height; ++y) {
    for (size_t x = 0; x < pixels.stride; ++x) pixels.row(y)[x] = static_cast<uint8_t>(x * (y + 9) / 8);
  }
  return encode_jpeg(pixels, 75, progressive);
}

// The fast paths rely on how libjpeg calls its entropy decoder, which it does not promise. So they are tried
// once on the libjpeg that has been loaded.
bool fast_paths_agree_with_libjpeg() {
  const WorkScope outside_any_run({});
  for (const bool progressive : {false, true}) {
    const std::string file = trial_file({64, 96}, progressive);
    const Rect region{35, 37, 10, 20};
    const Image ours = JpegCodec(file, false).decode(region, 3);
    const Image theirs = JpegCodec(file, true).decode(region, 3);
    for (int y = 0; y < region.height; ++y) {
      if (!std::equal(ours.row(y), ours.row(y) + ours.row_bytes(), theirs.row(y))) return false;
    }
  }
  return true;
}

}  // namespace

std::unique_ptr<Codec> open_jpeg(std::string_view data) {
  static const bool agree = fast_paths_agree_with_libjpeg();
  return std::make_unique<JpegCodec>(data, !agree);
}

std::unique_ptr<Codec> open_stock_jpeg(std::string_view data) {
  return std::make_unique<JpegCodec>(data, true);
}

}  // namespace headrace::image
