#include "kernels/image/jpeg_scan.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/work.h"
#include "kernels/image/codec.h"
#include "kernels/image/huffman_table.h"

// The decompressor's modules. It needs jpeglib.h before it.
#include <jpegint.h>

namespace headrace::image {
namespace {

using Symbol = HuffmanTable::Symbol;
constexpr int kBlockSize = HuffmanTable::kBlockSize;

// The stream's end is checked once for each MCU, and no MCU, however damaged, can read further than this.
constexpr size_t kMaxMcuBytes = D_MAX_BLOCKS_IN_MCU * kBlockSize * 4 + 16;

// Where a coefficient goes in its block, by the number of those passed once it is read. An end-of-block code
// or a run that is too long lands on the last, which has not been set yet.
constexpr auto kPlaceAfter = [] {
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

[[noreturn]] void fail_coded_data() { fail_damaged("JPEG", "its coded pixels are corrupt or end early"); }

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

  bool has_passed(const uint8_t* end) const { return (next_ - end) * 8 > static_cast<ptrdiff_t>(count_); }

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
    if (symbol.bits == 0) fail_coded_data();
  }
  return symbol;
}

// The lower half of the magnitudes stands for the negative values.
[[gnu::always_inline]] inline int take_value(BitReader& reader, Symbol symbol) {
  const int magnitude = static_cast<int>(reader.coming() >> (64 - symbol.bits)) & symbol.mask;
  reader.drop(symbol.bits);
  return magnitude - (((2 * magnitude - symbol.mask) >> 31) & symbol.mask);
}

[[gnu::always_inline]] inline void read_ac(BitReader& reader, const HuffmanTable& table, JCOEF* block) {
  for (unsigned passed = 1; passed < kBlockSize;) {
    const Symbol symbol = next_symbol(reader, table);
    passed += symbol.advance;
    block[kPlaceAfter[passed]] = static_cast<JCOEF>(take_value(reader, symbol));
  }
}

[[gnu::always_inline]] inline void skip_ac(BitReader& reader, const HuffmanTable& table) {
  for (unsigned passed = 1; passed < kBlockSize;) {
    const HuffmanTable::Run run = table.run(reader.coming());
    if (passed + run.lead < kBlockSize) [[likely]] {
      reader.refill();
      reader.drop(run.bits);
      passed += run.advance;
    } else {
      const Symbol symbol = next_symbol(reader, table);
      reader.drop(symbol.bits);
      passed += symbol.advance;
    }
  }
}

}  // namespace

class HuffmanScan::Decoder {
 public:
  explicit Decoder(jpeg_decompress_struct& jpeg)
      : jpeg_(jpeg),
        rest_(reinterpret_cast<const char*>(jpeg.src->next_input_byte), jpeg.src->bytes_in_buffer),
        interval_(rest_.size() + kMaxMcuBytes) {
    for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
      const int member = jpeg.MCU_membership[i];
      const jpeg_component_info& component = *jpeg.cur_comp_info[member];
      blocks_[i] = {&table(component.dc_tbl_no, false), &table(component.ac_tbl_no, true), member};
    }
    load_interval();
  }

  bool finished() const { return row_ == jpeg_.MCU_rows_in_scan; }

  // `out` is zeroed, or null for an MCU in a row that libjpeg skips.
  void next_mcu(JBLOCKROW* out) {
    if (jpeg_.restart_interval != 0 && mcus_in_interval_++ == jpeg_.restart_interval) restart();
    if (out != nullptr && column_ >= jpeg_.master->first_iMCU_col && column_ <= jpeg_.master->last_iMCU_col) {
      walk_blocks<true>(out);
    } else {
      if (!has_runs_) build_runs();
      walk_blocks<false>(nullptr);
    }
    if (++column_ == jpeg_.MCUs_per_row) {
      column_ = 0;
      ++row_;
      throw_if_cancelled();
    }
  }

 private:
  struct Block {
    const HuffmanTable* dc;
    const HuffmanTable* ac;
    int component;
  };

  const HuffmanTable& table(int number, bool is_ac) {
    const int slot = is_ac ? NUM_HUFF_TBLS + number : number;
    if (!std::exchange(built_[slot], true)) {
      const JHUFF_TBL& source = *(is_ac ? jpeg_.ac_huff_tbl_ptrs : jpeg_.dc_huff_tbl_ptrs)[number];
      tables_[slot].build(std::span(source.bits).subspan<1>(), source.huffval, is_ac);
    }
    return tables_[slot];
  }

  void build_runs() {
    for (size_t slot = NUM_HUFF_TBLS; slot < tables_.size(); ++slot) {
      if (built_[slot]) tables_[slot].build_runs();
    }
    has_runs_ = true;
  }

  // Copies the data up to the next marker, without the zero that follows each 0xFF.
  void load_interval() {
    auto* const start = reinterpret_cast<uint8_t*>(interval_.data());
    uint8_t* out = start;
    for (marker_ = 0; marker_ == 0;) {
      const size_t plain = rest_.find('\xFF');
      const size_t code = rest_.find_first_not_of('\xFF', plain);
      if (code == std::string_view::npos) fail_truncated("JPEG");
      marker_ = static_cast<uint8_t>(rest_[code]);
      std::memcpy(out, rest_.data(), plain + 1);
      out += marker_ == 0 ? plain + 1 : plain;
      rest_.remove_prefix(code + 1);
    }
    std::memset(out, 0, 16);
    end_ = out;
    reader_ = BitReader(start);
  }

  void restart() {
    if (marker_ != JPEG_RST0 + restarts_++ % 8) fail_coded_data();
    load_interval();
    mcus_in_interval_ = 1;
    dc_ = {};
  }

  template <bool kKeep>
  void walk_blocks(JBLOCKROW* out) {
    BitReader reader = reader_;  // a local stays in registers
    for (int i = 0; i < jpeg_.blocks_in_MCU; ++i) {
      const Block& block = blocks_[i];
      JCOEF& dc = dc_[block.component];
      dc = static_cast<JCOEF>(dc + take_value(reader, next_symbol(reader, *block.dc)));
      if constexpr (kKeep) {
        (*out[i])[0] = dc;
        read_ac(reader, *block.ac, *out[i]);
      } else {
        skip_ac(reader, *block.ac);
      }
    }
    if (reader.has_passed(end_)) fail_coded_data();
    reader_ = reader;
  }

  const jpeg_decompress_struct& jpeg_;
  std::string_view rest_;  // of the file, after the current restart interval and its closing marker
  int marker_ = 0;
  Buffer interval_;
  const uint8_t* end_ = nullptr;
  BitReader reader_;

  JDIMENSION row_ = 0;
  JDIMENSION column_ = 0;
  unsigned mcus_in_interval_ = 0;
  int restarts_ = 0;
  std::array<JCOEF, MAX_COMPS_IN_SCAN> dc_{};

  std::array<Block, D_MAX_BLOCKS_IN_MCU> blocks_{};
  bool has_runs_ = false;
  std::array<bool, 2 * NUM_HUFF_TBLS> built_{};
  std::array<HuffmanTable, 2 * NUM_HUFF_TBLS> tables_;  // the DC ones first
};

HuffmanScan::HuffmanScan(jpeg_decompress_struct& jpeg) : decoder_(std::make_unique<Decoder>(jpeg)) {
  jpeg.client_data = decoder_.get();
  jpeg.entropy->decode_mcu = [](j_decompress_ptr caller, JBLOCKROW* out) -> boolean {
    static_cast<Decoder*>(caller->client_data)->next_mcu(out);
    return TRUE;
  };
}

HuffmanScan::~HuffmanScan() = default;

void HuffmanScan::check_the_rest() {
  while (!decoder_->finished()) decoder_->next_mcu(nullptr);
}

}  // namespace headrace::image
