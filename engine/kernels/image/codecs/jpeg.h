#pragma once

#include <string>
#include "kernels/image/codecs/codec.h"

namespace headrace::image {

// Of a grey, RGB or RGBA image of uint8. Alpha is dropped.
std::string encode_jpeg(const Image& image, int quality, bool progressive = false);

// As open_jpeg(), but it uses only libjpeg's own Huffman decoder. It is the reference that HuffmanScan is
// fuzzed against.
std::unique_ptr<Codec> open_stock_jpeg(std::string_view data);

}  // namespace headrace::image
