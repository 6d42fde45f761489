#pragma once

#include <string>

#include "core/chunk.h"

namespace headrace {

// 32 hexadecimal digits that stand for one element: its fields' names, types, shapes and values.
std::string digest(const Chunk& chunk, int64_t element);

}  // namespace headrace
