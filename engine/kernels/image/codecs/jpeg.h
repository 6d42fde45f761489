#pragma once

#include "kernels/image/codecs/codec.h"

namespace headrace::image {

// As open_jpeg(), but it uses only libjpeg's own Huffman decoder. It is the reference that HuffmanScan is
// fuzzed against.
std::unique_ptr<Codec> open_stock_jpeg(std::string_view data);

}  // namespace headrace::image
