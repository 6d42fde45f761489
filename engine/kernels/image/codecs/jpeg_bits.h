#pragma once

#include <algorithm>
#include <bit>
#include <cstdio>  // jpeglib.h needs FILE
#include <cstring>
#include <string_view>

#include <jpeglib.h>

#include "core/memory.h"
#include "kernels/image/codecs/huffman_table.h"

// What the decoders of sequential and of progressive scans share.
namespace headrace::image {

// Thrown when libjpeg's own decoder must take over, as for damaged data.
struct UnsupportedScan {};

namespace jpeg_bits {

using Symbol = HuffmanTable::Symbol;
inline constexpr int kBlockSize = HuffmanTable::kBlockSize;

// The stream's end is checked once for each MCU, and no MCU, however damaged, can read further than this.
inline constexpr size_t kMaxMcuBytes = D_MAX_BLOCKS_IN_MCU * kBlockSize * 4 + 16;

// Where a coefficient goes in its block, by the number of those passed once it is read. An end-of-block code
// or a run that is too long lands on the last, which has not been set yet.
inline constexpr auto kPlaceAfter = [] {
  std::array<uint8_t, 2 * kBlockSize> places{};
  places.fill(kBlockSize - 1);
  int passed = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = std::max(diagonal - 7, 0); step <= std::min(diagonal, 7); ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      places[++passed] = row * 8 + diagonal - row;
    }
  }
  return places;
}();

[[noreturn]] inline void give_up() { throw UnsupportedScan(); }

using McuDecoder = boolean (*)(j_decompress_ptr, JBLOCKROW*);

// libjpeg's entropy decoder is private, but has started with these two members in every version.
inline void install(jpeg_decompress_struct& jpeg, McuDecoder decoder) {
  struct EntropyDecoder {
    void (*start_pass)(j_decompress_ptr);
    McuDecoder decode_mcu;
  };
  reinterpret_cast<EntropyDecoder*>(jpeg.entropy)->decode_mcu = decoder;
}

// Reads bytes from which the stuffing has been taken out.
class BitReader {
 public:
  BitReader() = default;
  explicit BitReader(const uint8_t* data) : next_(data) { refill(); }

  // At least 56 bits after a refill, and so at least 25 after any one symbol or run.
  uint64_t coming() const { return bits_; }

  void refill() {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }

  void drop(unsigned count) {
    bits_ <<= count;
    count_ -= count;
  }

  ptrdiff_t bits_since(const uint8_t* start) const { return (next_ - start) * 8 - count_; }
  bool has_passed(const uint8_t* end) const { return bits_since(end) > 0; }

 private:
  const uint8_t* next_ = nullptr;
  uint64_t bits_ = 0;
  unsigned count_ = 0;
};

// The look-up comes before the refill, so that neither waits for the other.
[[gnu::always_inline]] inline Symbol next_symbol(BitReader& reader, const HuffmanTable& table) {
  Symbol symbol = table.short_symbol(reader.coming());
  reader.refill();
  if (symbol.bits == 0) [[unlikely]] {
    symbol = table.long_symbol(reader.coming());
    if (symbol.bits == 0) give_up();
  }
  return symbol;
}

[[gnu::always_inline]] inline int take_value(BitReader& reader, Symbol symbol) {
  const int magnitude = static_cast<int>(reader.coming() >> (64 - symbol.bits)) & symbol.mask;
  reader.drop(symbol.bits);
  return HuffmanTable::value_of(magnitude, symbol.mask);
}

// A scan's data from one restart marker to the next, without the zero that follows each 0xFF.
class Interval {
 public:
  // `scan` runs from a scan's start to the file's end.
  explicit Interval(std::string_view scan) : scan_(scan), buffer_(scan.size() + kMaxMcuBytes) {}

  void load(size_t start) {
    if (start > scan_.size()) give_up();
    std::string_view rest = scan_.substr(start);
    uint8_t* out = data();
    for (marker_ = 0; marker_ == 0;) {
      const size_t plain = rest.find('\xFF');
      const size_t code = rest.find_first_not_of('\xFF', plain);
      if (code == std::string_view::npos) give_up();
      marker_ = static_cast<uint8_t>(rest[code]);
      std::memcpy(out, rest.data(), plain + 1);
      out += marker_ == 0 ? plain + 1 : plain;
      rest.remove_prefix(code + 1);
    }
    std::memset(out, 0, 16);
    start_ = start;
    next_start_ = scan_.size() - rest.size();
    end_ = out;
  }

  // Loads the next, which must follow the `restarts`th restart marker.
  void restart(int restarts) {
    if (marker_ != JPEG_RST0 + restarts % 8) give_up();
    load(next_start_);
  }

  uint8_t* data() const { return reinterpret_cast<uint8_t*>(buffer_.data()); }
  const uint8_t* end() const { return end_; }
  size_t start() const { return start_; }
  // The file from the marker that ends it on.
  std::string_view rest() const { return scan_.substr(next_start_ - 2); }

 private:
  std::string_view scan_;
  Buffer buffer_;
  const uint8_t* end_ = nullptr;
  size_t start_ = 0;
  size_t next_start_ = 0;
  int marker_ = 0;
};

inline std::string_view unread_by(const jpeg_decompress_struct& jpeg) {
  return {reinterpret_cast<const char*>(jpeg.src->next_input_byte), jpeg.src->bytes_in_buffer};
}

}  // namespace jpeg_bits
}  // namespace headrace::image
