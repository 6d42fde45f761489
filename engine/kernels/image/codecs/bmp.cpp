#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "kernels/image/codecs/codec.h"
#include "kernels/image/pixels/orientation.h"

namespace headrace::image {
namespace {

// One pass of stb_image over a file. It is compiled here as C++ and allocates through this class, so that
// its memory is charged and an exception may unwind it.
class StbPass {
 public:
  // With `as_top_down` it presents the height as negative. stb_image then leaves the rows in the file's
  // order, and is spared a slow reversal that could not be cancelled.
  explicit StbPass(std::string_view data, bool as_top_down = false)
      : rest_(data), negate_height_(as_top_down) {
    current = this;
  }
  StbPass(const StbPass&) = delete;
  StbPass& operator=(const StbPass&) = delete;
  ~StbPass() { current = nullptr; }

  static void* allocate(size_t size) {
    return current->buffers_.emplace_back(std::make_shared<Buffer>(size))->data();
  }
  const BufferPtr& last_buffer() const { return buffers_.back(); }

  // This callback detects truncation. Reading from memory, stb_image would return zeros past the end.
  static int read(void* /*user*/, char* out, int size) {
    if (current->rest_.empty()) fail_truncated("BMP");
    const size_t count = current->rest_.copy(out, size);
    current->rest_.remove_prefix(count);
    if (std::exchange(current->negate_height_, false)) {
      constexpr size_t kHeightAt = 22;
      int32_t height = 0;
      std::memcpy(&height, out + kHeightAt, sizeof height);
      height = -height;
      std::memcpy(out + kHeightAt, &height, sizeof height);
    }
    current->cancel_.after(count);
    return static_cast<int>(count);
  }
  static void skip(void* /*user*/, int count) {
    if (static_cast<size_t>(count) > current->rest_.size()) fail_truncated("BMP");
    current->rest_.remove_prefix(count);
  }
  static int at_end(void* /*user*/) { return current->rest_.empty() ? 1 : 0; }

 private:
  static inline thread_local StbPass* current = nullptr;

  std::string_view rest_;
  bool negate_height_;
  std::vector<BufferPtr> buffers_;
  CancelCheck cancel_;
};

}  // namespace
}  // namespace headrace::image

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
#define STBI_MALLOC(size) headrace::image::StbPass::allocate(size)
#define STBI_REALLOC(block, size) nullptr  // only other formats grow a block
#define STBI_FREE(block) static_cast<void>(block)
#define STBI_ASSERT(holds) \
  ((holds) ? void() : headrace::image::fail_damaged("BMP", "its header is inconsistent"))
#include <stb/stb_image.h>

namespace headrace::image {
namespace {

constexpr stbi_io_callbacks kCallbacks{StbPass::read, StbPass::skip, StbPass::at_end};

template <typename T>
T read_at(std::string_view data, size_t offset) {
  T value{};
  if (offset + sizeof value <= data.size()) std::memcpy(&value, data.data() + offset, sizeof value);
  return value;
}

// The same BMP file, but each colour of its palette is the grey whose level is that colour's index.
std::string with_counting_palette(std::string_view bmp) {
  constexpr size_t kPixelsOffsetAt = 10;
  constexpr size_t kHeaderAt = 14;
  constexpr size_t kDepthAt = 28;
  constexpr size_t kEntryBytes = 4;
  std::string file(bmp);
  if (read_at<uint16_t>(bmp, kDepthAt) > 8) return file;
  const size_t end = std::min<size_t>(read_at<uint32_t>(bmp, kPixelsOffsetAt), file.size());
  size_t entry = kHeaderAt + std::max<size_t>(read_at<uint32_t>(bmp, kHeaderAt), 40);
  for (int index = 0; index < 256 && entry + kEntryBytes <= end; ++index, entry += kEntryBytes)
    std::fill_n(&file[entry], 3, static_cast<char>(index));
  return file;
}

// stb_image reads neither run-length coding nor OS/2's palettes, and misreads a gap before colour pixels.
bool needs_ffmpeg(std::string_view bmp) {
  const uint32_t header = read_at<uint32_t>(bmp, 14);
  if (header == 12) return read_at<uint16_t>(bmp, 24) < 24;
  const uint32_t compression = read_at<uint32_t>(bmp, 30);
  const uint32_t masks = header == 40 && compression == 3 ? 12 : 0;
  const uint32_t pixels = read_at<uint32_t>(bmp, 10);
  return header == 64 || compression == 1 || compression == 2 ||
         (read_at<uint16_t>(bmp, 28) > 8 && pixels > 14 + header + masks && pixels < bmp.size());
}

class BmpCodec final : public Codec {
 public:
  explicit BmpCodec(std::string_view data) : data_(data) {
    const StbPass reading(data_);
    stbi__context context;
    stbi_io_callbacks callbacks = kCallbacks;
    stbi__start_callbacks(&context, &callbacks, nullptr);
    // The public stbi_info hides the reason for a failure.
    stbi__bmp_data header{};
    if (stbi__bmp_parse_header(&context, &header) == nullptr) fail_damaged("BMP", stbi_failure_reason());

    // A negative height means that the top row comes first.
    size_ = checked_size(std::abs(int64_t{static_cast<int32_t>(context.img_y)}), context.img_x);
    reversed_ = header.hsz != 12 && static_cast<int32_t>(context.img_y) > 0;
    if (size_.empty()) fail_damaged("BMP", "it has no pixels");
    constexpr size_t kCompressionAt = 30;
    has_alpha_ = header.ma != 0 && data_[kCompressionAt] != 0;  // else a fourth byte is only padding
    is_plain_ = header.bpp == 24 && header.hsz == 40 && header.offset == kPlainHeaderBytes &&
                data_.size() >= kPlainHeaderBytes + plain_stride() * size_.height;
  }

  Size size() const override { return size_; }
  Layout layout() const override { return {has_alpha_ ? 4 : 3}; }
  Image samples() override {
    const std::string counting = with_counting_palette(data_);
    return BmpCodec(counting).decode(Rect::all_of(size_), 3);
  }
  std::string_view decoder() const override { return is_plain_ ? "BMP, fast" : "BMP, stb_image"; }

  Image decode(const Rect& region, int channels) override {
    if (is_plain_) return copy_plain(region);
    const StbPass reading(data_, reversed_);
    Image image{.channels = channels == 4 && has_alpha_ ? 4 : 3};
    image.data = reinterpret_cast<std::byte*>(stbi_load_from_callbacks(
        &kCallbacks, nullptr, &image.size.width, &image.size.height, nullptr, image.channels));
    if (image.data == nullptr) fail_damaged("BMP", stbi_failure_reason());
    image.stride = image.row_bytes();
    image.owner = reading.last_buffer();
    assert(image.data == image.owner->data());
    const Orientation upright{.reverse_rows = reversed_};
    return upright.apply(image.part(upright.stored_region(region, size_)));
  }

 private:
  static constexpr int kPlainHeaderBytes = 54;

  size_t plain_stride() const { return (size_t{3} * size_.width + 3) / 4 * 4; }

  Image copy_plain(const Rect& region) const {
    const Image image = Image::allocate(region.size(), 3);
    CancelCheck cancel;
    for (int y = 0; y < region.height; ++y, cancel.after(image.row_bytes())) {
      const int stored = reversed_ ? size_.height - 1 - region.top - y : region.top + y;
      const char* bgr = data_.data() + kPlainHeaderBytes + stored * plain_stride() + size_t{3} * region.left;
      char* rgb = image.row<char>(y);
      for (int x = 0; x < region.width; ++x, bgr += 3, rgb += 3) {
        rgb[0] = bgr[2];
        rgb[1] = bgr[1];
        rgb[2] = bgr[0];
      }
    }
    return image;
  }

  std::string_view data_;
  Size size_;
  bool reversed_ = false;
  bool has_alpha_ = false;
  bool is_plain_ = false;  // the usual kind: blue, green and red bytes straight after the header
};

}  // namespace

std::unique_ptr<Codec> open_bmp(std::string_view data) {
  return needs_ffmpeg(data) ? open_with_ffmpeg(data, "BMP") : std::make_unique<BmpCodec>(data);
}

}  // namespace headrace::image
