#pragma once

#include <cstdio>  // jpeglib.h needs FILE
#include <memory>

#include <jpeglib.h>

namespace headrace::image {

// Stands in for libjpeg's Huffman decoder, where most of a photo's decoding time goes. It gives the same
// coefficients, but steps over the blocks outside the crop several codes at a time, and throws Error where
// libjpeg would make up pixels.
class HuffmanScan {
 public:
  // For a sequential file with one scan, after jpeg_start_decompress and any jpeg_crop_scanline.
  explicit HuffmanScan(jpeg_decompress_struct& jpeg);
  ~HuffmanScan();

  // Steps over the blocks that libjpeg has not asked for.
  void check_the_rest();

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace headrace::image
