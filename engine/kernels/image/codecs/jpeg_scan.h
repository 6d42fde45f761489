#pragma once

#include <memory>
#include <string_view>

#include "kernels/image/codecs/jpeg_bits.h"

namespace headrace::image {

// Stands in for libjpeg's Huffman decoder, where most of a photo's decoding time goes. It gives the same
// coefficients, but steps over the blocks outside the crop several codes at a time. Within a run it also
// keeps an index of each file that it has been through, and from then on jumps to the crop.
class HuffmanScan {
 public:
  // For a sequential file with one scan, after jpeg_start_decompress and any jpeg_crop_scanline, which gave
  // `left`. `file_to_index` is the whole file, or empty where all of it is wanted anyway.
  HuffmanScan(jpeg_decompress_struct& jpeg, JDIMENSION left, std::string_view file_to_index);
  ~HuffmanScan();

  // Steps over the blocks that libjpeg has not asked for, unless an index shows that they are sound.
  void check_the_rest();

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace headrace::image
