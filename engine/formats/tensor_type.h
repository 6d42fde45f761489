#pragma once

#include "core/data/signature.h"

namespace headrace {

// As a signature is written: `int64`, `float32[16]`, `uint8[?,?,3]`. Throws Error.
TensorType parse_tensor_type(std::string_view text);

}  // namespace headrace
