#include "kernels/image/codecs/jpeg_progressive.h"

#include <utility>

// The procedures are those of ITU-T T.81, G.1.2.
namespace headrace::image {
namespace {

using namespace jpeg_bits;

// Subsampled colour is interpolated from the pixels around it.
constexpr int kMarginBlocks = 2;

// std::popcount is a call, as baseline x86-64 has no instruction for it.
int count_bits(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// Appends the next `count` bits to `bits`. It leaves enough in the reader to look the next code up.
[[gnu::always_inline]] inline void take_bits(BitReader& reader, int count, uint64_t& bits) {
  constexpr int kAtOnce = 24;
  for (; count > kAtOnce; count -= kAtOnce) [[unlikely]] {
      bits = bits << kAtOnce | reader.coming() >> (64 - kAtOnce);
      reader.drop(kAtOnce);
      reader.refill();
    }
  bits = bits << count | (reader.coming() >> 1) >> (63 - count);
  reader.drop(count);
}

[[gnu::always_inline]] inline unsigned take_blocks_ended(BitReader& reader, Symbol symbol) {
  const unsigned count =
      symbol.mask + 1 + (static_cast<unsigned>(reader.coming() >> (64 - symbol.bits)) & symbol.mask);
  reader.drop(symbol.bits);
  return count;
}

// The last of `corrections` belongs to the highest of `places`.
void correct(JCOEF* block, uint64_t places, uint64_t corrections, int bit) {
  corrections <<= 64 - count_bits(places);
  for (; corrections != 0; places &= places - 1, corrections <<= 1) {
    const uint8_t place = kPlaceAfter[__builtin_ctzll(places) + 1];
    const int value = block[place];
    const int step = static_cast<int>(static_cast<int64_t>(corrections) >> 63) & bit & ~value;
    const int sign = value >> 31;
    block[place] = static_cast<JCOEF>(value + ((step ^ sign) - sign));
  }
}

}  // namespace

ProgressiveScans::ProgressiveScans(jpeg_decompress_struct& jpeg, const Rect& wanted)
    : jpeg_(jpeg), wanted_(wanted) {
  size_t blocks = 0;
  for (int index = 0; index < jpeg.num_components; ++index) {
    nonzero_[index].resize(size_t{jpeg.comp_info[index].width_in_blocks} *
                           jpeg.comp_info[index].height_in_blocks);
    blocks += nonzero_[index].size();
  }
  charge_.set(sizeof(*this) + blocks * sizeof(uint64_t));
  jpeg.client_data = this;
}

// libjpeg has checked the scan's header by now: an AC scan has one component, and a band within a block.
void ProgressiveScans::take_over_any_new_scan() {
  if (std::exchange(scan_, jpeg_.input_scan_number) == jpeg_.input_scan_number || jpeg_.Ss == 0) return;
  const jpeg_component_info& component = *jpeg_.cur_comp_info[0];
  const JHUFF_TBL& source = *jpeg_.ac_huff_tbl_ptrs[component.ac_tbl_no];
  table_.build(std::span(source.bits).subspan<1>(), source.huffval, HuffmanTable::Use::ProgressiveAc);
  const auto row_of = [&](int y) {
    return y * component.v_samp_factor / (DCTSIZE * jpeg_.max_v_samp_factor);
  };
  const auto column_of = [&](int x) {
    return x * component.h_samp_factor / (DCTSIZE * jpeg_.max_h_samp_factor);
  };
  const int top = row_of(wanted_.top) - kMarginBlocks;
  const int left = column_of(wanted_.left) - kMarginBlocks;
  wanted_blocks_ = {top, left, row_of(wanted_.bottom()) + kMarginBlocks - top,
                    column_of(wanted_.right()) + kMarginBlocks - left};
  next_nonzero_ = nonzero_[component.component_index].data();
  row_ = column_ = restarts_ = 0;
  interval_.emplace(unread_by(jpeg_)).load(0);
  start_interval();
  install(jpeg_, jpeg_.Ah == 0 ? decode_block<false> : decode_block<true>);
}

// libjpeg goes on from the marker that ends the scan.
void ProgressiveScans::start_interval() {
  reader_ = BitReader(interval_->data());
  blocks_to_restart_ = jpeg_.restart_interval;
  blocks_ended_ = 0;
  jpeg_.src->next_input_byte = reinterpret_cast<const JOCTET*>(interval_->rest().data());
  jpeg_.src->bytes_in_buffer = interval_->rest().size();
}

bool ProgressiveScans::is_wanted() const {
  return row_ >= wanted_blocks_.top && row_ < wanted_blocks_.bottom() && column_ >= wanted_blocks_.left &&
         column_ < wanted_blocks_.right();
}

[[gnu::always_inline]] inline void ProgressiveScans::read_first(BitReader& reader, JCOEF* block,
                                                                uint64_t& nonzero) {
  const int end = jpeg_.Se + 1;
  const int scale = 1 << jpeg_.Al;
  uint64_t found = nonzero;
  for (int passed = jpeg_.Ss; blocks_ended_ == 0 && passed < end;) {
    const Symbol symbol = next_symbol(reader, table_);
    if (symbol.advance == kBlockSize) {
      blocks_ended_ = take_blocks_ended(reader, symbol);
      break;
    }
    passed += symbol.advance;
    const int value = take_value(reader, symbol) * scale;
    if (passed > end || value != static_cast<JCOEF>(value)) give_up();
    if (symbol.mask == 0) continue;
    block[kPlaceAfter[passed]] = static_cast<JCOEF>(value);
    found |= uint64_t{1} << (passed - 1);
  }
  nonzero = found;
}

// A code passes some zeros and sets the next. Each earlier coefficient on the way has one bit of correction.
[[gnu::always_inline]] inline void ProgressiveScans::refine(BitReader& reader, JCOEF* block,
                                                            uint64_t& nonzero) {
  const int bit = 1 << jpeg_.Al;
  const int end = jpeg_.Se + 1;
  const uint64_t band = (~uint64_t{0} << jpeg_.Ss) & (~uint64_t{0} >> (kBlockSize - end));
  const uint64_t earlier = nonzero & band;
  uint64_t zeros = band & ~earlier;
  uint64_t found = nonzero;
  uint64_t corrections = 0;
  int passed = jpeg_.Ss;
  for (const bool has_codes = blocks_ended_ == 0; has_codes && passed < end;) {
    const Symbol symbol = next_symbol(reader, table_);
    if (symbol.advance == kBlockSize) {
      blocks_ended_ = take_blocks_ended(reader, symbol);
      break;
    }
    const int skipped = symbol.advance - 1;
    const bool is_positive = (reader.coming() >> (64 - symbol.bits) & 1) != 0;
    reader.drop(symbol.bits);
    // Most runs are short, and these need no branch.
    zeros &= zeros - static_cast<uint64_t>(skipped > 0);
    zeros &= zeros - static_cast<uint64_t>(skipped > 1);
    zeros &= zeros - static_cast<uint64_t>(skipped > 2);
    for (int left = skipped - 3; left > 0; --left) zeros &= zeros - 1;
    if (zeros == 0 || symbol.mask > 1) give_up();
    const int place = __builtin_ctzll(zeros);
    zeros &= zeros - 1;
    take_bits(reader, place - passed - skipped, corrections);
    passed = place + 1;
    block[kPlaceAfter[passed]] =
        static_cast<JCOEF>((2 * static_cast<int>(is_positive) - 1) * bit * symbol.mask);
    found |= uint64_t{symbol.mask} << place;
  }
  if (passed < end) {
    reader.refill();
    take_bits(reader, count_bits(earlier >> passed), corrections);
  }
  nonzero = found;
  if (corrections != 0 && is_wanted()) correct(block, earlier, corrections, bit);
}

template <bool kRefines>
boolean ProgressiveScans::decode_block(j_decompress_ptr jpeg, JBLOCKROW* out) {
  auto& self = *static_cast<ProgressiveScans*>(jpeg->client_data);
  if (jpeg->restart_interval != 0) {
    if (self.blocks_to_restart_ == 0) {
      self.interval_->restart(self.restarts_++);
      self.start_interval();
    }
    --self.blocks_to_restart_;
  }
  BitReader reader = self.reader_;  // a local stays in registers
  kRefines ? self.refine(reader, *out[0], *self.next_nonzero_)
           : self.read_first(reader, *out[0], *self.next_nonzero_);
  if (reader.has_passed(self.interval_->end())) give_up();
  self.reader_ = reader;
  self.blocks_ended_ -= self.blocks_ended_ > 0 ? 1 : 0;
  ++self.next_nonzero_;
  if (++self.column_ == static_cast<int>(jpeg->MCUs_per_row)) {
    self.column_ = 0;
    ++self.row_;
  }
  return TRUE;
}

}  // namespace headrace::image
