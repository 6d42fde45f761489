#pragma once

#include <string_view>

#include "io/reader.h"

namespace headrace {

// Takes over a compressed file, whose first bytes are `head`. For any other it returns null and leaves
// `file`.
std::unique_ptr<Reader> decompressed(std::unique_ptr<StoredBytes>& file, Compression compression,
                                     std::string_view head);

}  // namespace headrace
