#include "kernels/image/codecs/jpeg_scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/memo_store.h"
#include "core/work.h"

namespace headrace::image {
namespace {

using namespace jpeg_bits;

// The columns of MCUs that libjpeg makes pixels of.
struct Columns {
  Columns(const jpeg_decompress_struct& jpeg, JDIMENSION left) : last(jpeg.MCUs_per_row - 1) {
    if (jpeg.scale_denom != 1) return;
    const JDIMENSION width = DCTSIZE * (jpeg.num_components == 1 ? 1 : jpeg.max_h_samp_factor);
    first = left / width;
    last = (left + jpeg.output_width - 1) / width;
  }

  JDIMENSION first = 0;
  JDIMENSION last;
};

using Predictions = std::array<JCOEF, MAX_COMPS_IN_SCAN>;  // each component's latest DC value

// Places from which decoding can start: the first MCU of each row, and every few after it.
struct ScanIndex final : Memo {
  static constexpr int kBlocksPerMark = 16;
  static constexpr size_t kSmallestFile = 4 << 10;
  static constexpr size_t kLargestFile = UINT32_MAX / 8;

  struct Mark {
    uint32_t bit;  // within its restart interval, after unstuffing
    Predictions dc;
  };

  size_t byte_size() const override {
    return sizeof(*this) + marks.capacity() * sizeof(Mark) + intervals.capacity() * sizeof(uint32_t);
  }

  std::vector<Mark> marks;
  std::vector<uint32_t> intervals;  // where each mark's starts in the scan; empty for a file with only one
};

template <bool kInPairs>
[[gnu::always_inline]] inline void read_ac(BitReader& reader, const HuffmanTable& table, JCOEF* block) {
  for (unsigned passed = 1; passed < kBlockSize;) {
    if constexpr (kInPairs) {
      const HuffmanTable::Pair& pair = table.pair(reader.coming());
      if (passed + pair.lead < kBlockSize) [[likely]] {
        const Symbol both{pair.bits, pair.advance, pair.mask};
        reader.refill();
        block[kPlaceAfter[passed + pair.lead]] = pair.first_value;
        passed += both.advance;
        block[kPlaceAfter[passed]] = static_cast<JCOEF>(take_value(reader, both));
        continue;
      }
    }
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
  Decoder(const jpeg_decompress_struct& jpeg, const Columns& columns, std::string_view file_to_index)
      : jpeg_(jpeg),
        columns_(columns),
        interval_(unread_by(jpeg)),
        mark_spacing_((ScanIndex::kBlocksPerMark + jpeg.blocks_in_MCU - 1) / jpeg.blocks_in_MCU),
        marks_per_row_((jpeg.MCUs_per_row + mark_spacing_ - 1) / mark_spacing_) {
    charge_.set(sizeof(*this));
    for (int i = 0; i < jpeg.blocks_in_MCU; ++i) {
      const int member = jpeg.MCU_membership[i];
      const jpeg_component_info& component = *jpeg.cur_comp_info[member];
      blocks_[i] = {&table(component.dc_tbl_no, false), &table(component.ac_tbl_no, true), member};
    }
    find_or_start_index(file_to_index);
    load_interval(0);
  }

  // `out` is zeroed, or null for an MCU in a row that libjpeg skips.
  void next_mcu(JBLOCKROW* out) {
    if (out != nullptr && column_ >= columns_.first && column_ <= columns_.last) {
      if (walked_ != mcu_at(column_)) catch_up();
      walk_mcu<true>(out);
    } else if (!index_) {
      walk_mcu<false>(nullptr);
    }
    if (++column_ == jpeg_.MCUs_per_row) {
      column_ = 0;
      ++row_;
      throw_if_cancelled();
    }
  }

  void check_the_rest() {
    if (index_) return;
    while (row_ < jpeg_.MCU_rows_in_scan) next_mcu(nullptr);
    const MemoryAccount account = current_work().memory;
    if (new_index_) account.ledger->memos().keep(key_, std::move(new_index_), account.index);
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
      tables_[slot].build(std::span(source.bits).subspan<1>(), source.huffval,
                          is_ac ? HuffmanTable::Use::Ac : HuffmanTable::Use::Dc);
      if (is_ac && has_pairs_) tables_[slot].build_pairs();
    }
    return tables_[slot];
  }

  void build_runs() {
    for (size_t slot = NUM_HUFF_TBLS; slot < tables_.size(); ++slot) {
      if (built_[slot]) tables_[slot].build_runs();
    }
    has_runs_ = true;
  }

  void find_or_start_index(std::string_view file) {
    MemoryLedger* ledger = current_work().memory.ledger;
    if (ledger == nullptr || file.size() < ScanIndex::kSmallestFile || file.size() > ScanIndex::kLargestFile)
      return;
    const size_t marks = size_t{marks_per_row_} * jpeg_.MCU_rows_in_scan;
    const size_t bytes = marks * sizeof(ScanIndex::Mark);
    if (bytes > file.size() / 2) return;  // the file is too small for an index to pay
    key_ = MemoStore::Key::of(file);
    index_ = std::dynamic_pointer_cast<const ScanIndex>(ledger->memos().find(key_));
    if (index_ && index_->marks.size() != marks) give_up();
    if (index_ || !ledger->memos().has_room_for(bytes)) return;
    new_index_ = std::make_shared<ScanIndex>();
    new_index_->marks.reserve(marks);
    if (jpeg_.restart_interval != 0) new_index_->intervals.reserve(marks);
  }

  void load_interval(size_t start) {
    interval_.load(start);
    reader_ = BitReader(interval_.data());
  }

  void restart() {
    interval_.restart(restarts_++);
    reader_ = BitReader(interval_.data());
    mcus_in_interval_ = 1;
    dc_ = {};
  }

  unsigned mcu_at(JDIMENSION column) const { return row_ * jpeg_.MCUs_per_row + column; }

  void add_mark() {
    new_index_->marks.push_back({static_cast<uint32_t>(reader_.bits_since(interval_.data())), dc_});
    if (jpeg_.restart_interval != 0)
      new_index_->intervals.push_back(static_cast<uint32_t>(interval_.start()));
    next_marked_ = mcu_at(std::min(column_ + mark_spacing_, jpeg_.MCUs_per_row));
  }

  // Brings the reader to the MCU that libjpeg asks for, by way of the last mark before it.
  void catch_up() {
    const unsigned marked = mcu_at(column_ / mark_spacing_ * mark_spacing_);
    if (marked > walked_) {
      const size_t place = size_t{row_} * marks_per_row_ + column_ / mark_spacing_;
      if (jpeg_.restart_interval != 0) {
        if (const size_t start = index_->intervals.at(place); start != interval_.start())
          load_interval(start);
        restarts_ = static_cast<int>(marked / jpeg_.restart_interval);
        mcus_in_interval_ = marked % jpeg_.restart_interval;
      }
      const ScanIndex::Mark& mark = index_->marks[place];
      if (mark.bit / 8 > interval_.end() - interval_.data()) give_up();
      reader_ = BitReader(interval_.data() + mark.bit / 8);
      reader_.drop(mark.bit % 8);
      dc_ = mark.dc;
      walked_ = marked;
    }
    while (walked_ < mcu_at(column_)) walk_mcu<false>(nullptr);
  }

  template <bool kKeep>
  void walk_mcu(JBLOCKROW* out) {
    if (jpeg_.restart_interval != 0 && mcus_in_interval_++ == jpeg_.restart_interval) restart();
    if (new_index_ && walked_ == next_marked_) add_mark();
    if (!kKeep && !has_runs_) build_runs();
    ++walked_;
    BitReader reader = reader_;  // a local stays in registers
    for (int i = 0; i < jpeg_.blocks_in_MCU; ++i) {
      const Block& block = blocks_[i];
      JCOEF& dc = dc_[block.component];
      dc = static_cast<JCOEF>(dc + take_value(reader, next_symbol(reader, *block.dc)));
      if constexpr (kKeep) {
        (*out[i])[0] = dc;
        has_pairs_ ? read_ac<true>(reader, *block.ac, *out[i]) : read_ac<false>(reader, *block.ac, *out[i]);
      } else {
        skip_ac(reader, *block.ac);
      }
    }
    if (reader.has_passed(interval_.end())) give_up();
    reader_ = reader;
  }

  const jpeg_decompress_struct& jpeg_;
  const Columns columns_;
  MemoryCharge charge_;

  // The MCU that libjpeg asks for next.
  JDIMENSION row_ = 0;
  JDIMENSION column_ = 0;

  Interval interval_;

  BitReader reader_;
  unsigned walked_ = 0;  // MCUs passed by the reader, which lags only with an index
  unsigned mcus_in_interval_ = 0;
  int restarts_ = 0;
  Predictions dc_{};

  const JDIMENSION mark_spacing_;
  const JDIMENSION marks_per_row_;
  MemoStore::Key key_;
  std::shared_ptr<const ScanIndex> index_;
  std::shared_ptr<ScanIndex> new_index_;
  unsigned next_marked_ = 0;

  std::array<Block, D_MAX_BLOCKS_IN_MCU> blocks_{};
  bool has_runs_ = false;
  const bool has_pairs_ = unread_by(jpeg_).size() > (16 << 10);  // or building them costs more than they save
  std::array<bool, 2 * NUM_HUFF_TBLS> built_{};
  std::array<HuffmanTable, 2 * NUM_HUFF_TBLS> tables_;  // the DC ones first
};

HuffmanScan::HuffmanScan(jpeg_decompress_struct& jpeg, JDIMENSION left, std::string_view file_to_index) {
  const Columns columns(jpeg, left);
  // Newer versions of libjpeg also read lossless files, whose scans differ.
  if (jpeg.Ss != 0 || jpeg.Se != kBlockSize - 1) give_up();
  install(jpeg, [](j_decompress_ptr caller, JBLOCKROW* out) -> boolean {
    static_cast<Decoder*>(caller->client_data)->next_mcu(out);
    return TRUE;
  });
  decoder_ = std::make_unique<Decoder>(jpeg, columns, file_to_index);
  jpeg.client_data = decoder_.get();
}

HuffmanScan::~HuffmanScan() = default;

void HuffmanScan::check_the_rest() { decoder_->check_the_rest(); }

}  // namespace headrace::image
