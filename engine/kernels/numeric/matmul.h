#pragma once

#include <cstddef>

#include "core/data/dtype.h"

namespace headrace::numeric {

// out[rows][columns] = a[rows][depth] times b[depth][columns]. Integers wrap. A row of the result does not
// depend on how many rows are multiplied at once.
using MatmulLoop = void (*)(const void* a, const void* b, void* out, size_t rows, size_t depth,
                            size_t columns);

// For int32, int64, float32 and float64; else null.
MatmulLoop find_matmul_loop(DType dtype);

}  // namespace headrace::numeric
