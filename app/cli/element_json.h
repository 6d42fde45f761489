#pragma once

#include <string>

#include "core/chunk.h"

namespace headrace::cli {

// One line of JSON for each element, to standard output.
void print_elements(const Chunk& chunk);

}  // namespace headrace::cli
