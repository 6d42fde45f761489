#pragma once

#include <string>

#include "core/data/chunk.h"

namespace headrace {

// A hash of one element's field names, types, shapes and values, as 32 hexadecimal digits.
std::string digest(const Chunk& chunk, int64_t element);

// The same of any bytes.
std::string long_hash_of(std::string_view bytes);

}  // namespace headrace
