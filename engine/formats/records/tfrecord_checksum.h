#pragma once

#include <isa-l/crc.h>

#include <bit>
#include <string_view>

namespace headrace {

inline uint32_t tfrecord_checksum(std::string_view data) {
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(data.data()));
  return std::rotr(~crc32_iscsi(bytes, static_cast<int>(data.size()), ~0U), 15) + 0xa282ead8U;
}

}  // namespace headrace
