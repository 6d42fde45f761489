#pragma once

#include "core/data/tensor.h"

namespace headrace {

// The contents of an .npy file. bfloat16 becomes float32.
std::string to_npy(const Tensor& tensor);

}  // namespace headrace
