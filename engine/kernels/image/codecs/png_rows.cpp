#include "kernels/image/codecs/png_rows.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "core/work.h"
#include "kernels/image/codecs/png_filters.h"

namespace headrace::image {
namespace {

constexpr size_t kSignatureBytes = 8;
constexpr size_t kChunkFrameBytes = 12;  // its length, type and checksum
// Each call of the inflater costs a copy of its history.
constexpr size_t kBandBytes = 512 << 10;

// The IDAT chunks, if they are together and sound, and only optional chunks stand between them and the end.
std::vector<std::string_view> data_chunks(std::string_view file) {
  std::vector<std::string_view> chunks;
  bool has_ended = false;
  for (file.remove_prefix(kSignatureBytes); file.size() >= kChunkFrameBytes;) {
    const size_t size = big_endian_at(file);
    if (size > file.size() - kChunkFrameBytes) break;
    const std::string_view type = file.substr(4, 4);
    if (type == "IDAT" || !chunks.empty()) {
      if (crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(type.data()), size + 4) !=
          big_endian_at(file.substr(8 + size)))
        break;
      if (type == "IEND" && size == 0) return chunks;
      if (type == "IDAT" ? has_ended : type != "tEXt" && type != "tIME") break;
      has_ended = type != "IDAT";
      if (!has_ended) chunks.push_back(file.substr(8, size));
    }
    file.remove_prefix(size + kChunkFrameBytes);
  }
  return {};
}

class Inflater {
 public:
  explicit Inflater(std::span<const std::string_view> pieces) {
    // ISA-L is slower near the end of each piece of input, and writers make many small ones.
    std::string_view all = pieces.front();
    if (pieces.size() > 1) {
      joined_.emplace(pieces.back().data() + pieces.back().size() - all.data());
      auto* const start = reinterpret_cast<char*>(joined_->data());
      char* end = start;
      for (const std::string_view piece : pieces) end += piece.copy(end, piece.size());
      all = {start, end};
    }
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_ZLIB;
    state_->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(all.data()));
    state_->avail_in = static_cast<uint32_t>(all.size());
  }

  bool read(uint8_t* out, size_t size) {
    state_->next_out = out;
    state_->avail_out = static_cast<uint32_t>(size);
    return isal_inflate(state_.get()) == ISAL_DECOMP_OK && state_->avail_out == 0;
  }

  // Whether the stream ends here, with the right checksum.
  bool is_finished() {
    uint8_t surplus = 0;
    state_->next_out = &surplus;
    state_->avail_out = 1;
    if (state_->block_state != ISAL_BLOCK_FINISH && isal_inflate(state_.get()) != ISAL_DECOMP_OK)
      return false;
    return state_->block_state == ISAL_BLOCK_FINISH && state_->avail_out == 1;
  }

 private:
  std::optional<Buffer> joined_;
  std::unique_ptr<inflate_state> state_ = std::make_unique_for_overwrite<inflate_state>();
};

}  // namespace

std::optional<Image> decode_png_rows(std::string_view file, Size size, int pixel_bytes, const Rect& region) {
  const std::vector<std::string_view> chunks = data_chunks(file);
  if (chunks.empty()) return std::nullopt;
  Inflater inflater(chunks);
  const size_t stored_bytes = 1 + static_cast<size_t>(size.width) * pixel_bytes;  // with its filter's number
  const int band = static_cast<int>(std::clamp<size_t>(kBandBytes / stored_bytes, 1, size.height));
  const Buffer stored(band * stored_bytes);
  const Image rows = Image::allocate({region.height, size.width}, pixel_bytes);
  // A filter looks only left and up, so the rows above the region take turns in these.
  const Image above = Image::allocate({2, size.width}, pixel_bytes);
  std::fill_n(above.row(1), above.row_bytes(), 0);
  const auto row_at = [&](int y) { return y >= region.top ? rows.row(y - region.top) : above.row(y & 1); };

  for (int top = 0; top < size.height; top += band) {
    throw_if_cancelled();
    const int end = std::min(top + band, size.height);
    auto* row = reinterpret_cast<uint8_t*>(stored.data());
    if (!inflater.read(row, (end - top) * stored_bytes)) return std::nullopt;
    for (int y = top; y < end; ++y, row += stored_bytes) {
      if (row[0] > static_cast<uint8_t>(PngFilter::Paeth)) return std::nullopt;
      if (y < region.bottom())
        undo_png_filter(static_cast<PngFilter>(row[0]), row + 1, row_at(y - 1), region.right(), pixel_bytes,
                        row_at(y));
    }
  }
  return inflater.is_finished() ? std::optional(rows) : std::nullopt;
}

}  // namespace headrace::image
