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
      : data_(data), stock_only_(stock_only), exif_(check_markers(data)) {
    read_header();
    size_ = checked_size(jpeg_.image_height, jpeg_.image_width);
    if (jpeg_.jpeg_color_space == JCS_UNKNOWN) {
      fail_damaged("JPEG", fmt::format("it has {} channels", jpeg_.num_components));
    }
  }

  Size size() const override { return size_; }
  std::string_view exif() const override { return exif_; }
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
    jpeg_.scans = nullptr;
    jpeg_abort_decompress(&jpeg_);
    read_header();
    jpeg_.scale_denom = scale;
    jpeg_.out_color_space = colors;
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
    const auto is_whole = [](const auto& missing_bits) {
      return std::ranges::count(missing_bits, 0) == DCTSIZE2;
    };
    const int left = std::all_of(jpeg_.coef_bits, jpeg_.coef_bits + jpeg_.num_components, is_whole)
                         ? narrow_to(region)
                         : 0;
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

  std::string_view data_;
  bool stock_only_;
  std::string_view decoder_ = "JPEG, libjpeg";
  std::string_view exif_;
  Decompressor jpeg_;
  Size size_;
};

std::string trial_file(Size size, bool progressive) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = on_error;
  jpeg_create_compress(&jpeg);
  std::string file(3 * size.pixels(), '\0');
  auto* out = reinterpret_cast<unsigned char*>(file.data());
  unsigned long bytes = file.size();
  jpeg_mem_dest(&jpeg, &out, &bytes);
  jpeg.image_height = size.height;
  jpeg.image_width = size.width;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<JSAMPLE> row(size_t{3} * size.width);
  for (JSAMPROW start = row.data(); jpeg.next_scanline < jpeg.image_height;
       jpeg_write_scanlines(&jpeg, &start, 1)) {
    for (size_t x = 0; x < row.size(); ++x) row[x] = static_cast<JSAMPLE>(x * (jpeg.next_scanline + 9) / 8);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  file.resize(bytes);
  return file;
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
