#pragma once

#include <optional>
#include <vector>

#include "kernels/image/codecs/jpeg_bits.h"
#include "kernels/image/pixels/image.h"

namespace headrace::image {

// Stands in for libjpeg's Huffman decoder in the AC scans of a progressive file. It keeps a bit for each
// coefficient that is not zero, so it need not search a block for them, and it refines only the blocks near
// the crop. Throws UnsupportedScan.
class ProgressiveScans {
 public:
  // `wanted` is in the pixels of the file as stored.
  ProgressiveScans(jpeg_decompress_struct& jpeg, const Rect& wanted);

  // To be called before libjpeg reads each row of blocks.
  void take_over_any_new_scan();

 private:
  template <bool kRefines>
  static boolean decode_block(j_decompress_ptr jpeg, JBLOCKROW* out);
  void start_interval();
  void read_first(jpeg_bits::BitReader& reader, JCOEF* block, uint64_t& nonzero);
  void refine(jpeg_bits::BitReader& reader, JCOEF* block, uint64_t& nonzero);
  bool is_wanted() const;

  jpeg_decompress_struct& jpeg_;
  Rect wanted_;
  MemoryCharge charge_;
  std::array<std::vector<uint64_t>, MAX_COMPONENTS> nonzero_;  // by component and block, in zigzag order

  // Of the present scan.
  int scan_ = 0;
  HuffmanTable table_;
  std::optional<jpeg_bits::Interval> interval_;
  jpeg_bits::BitReader reader_;
  Rect wanted_blocks_;
  uint64_t* next_nonzero_ = nullptr;
  int row_ = 0;
  int column_ = 0;
  unsigned blocks_to_restart_ = 0;
  int restarts_ = 0;
  unsigned blocks_ended_ = 0;  // by a code that has been read already
};

}  // namespace headrace::image
