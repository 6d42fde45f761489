#pragma once

#include "tests/engine/binary_formats/files.h"

namespace headrace::testing {

// Writes a few small files for a type of source, and gives the parameters that read them; nothing for a type
// that it does not know.
std::string sample_source(const std::string& type, const Files& scratch);

// The nodes of a pipeline whose output, `it`, is a node of any type. Its inputs are `a`, which is random, or
// `n`.
std::string sample_pipeline(const std::string& type, const Files& scratch);

}  // namespace headrace::testing
