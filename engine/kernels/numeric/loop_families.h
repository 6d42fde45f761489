#pragma once

#include "kernels/numeric/elementwise.h"

// find_loop's parts, which are compiled apart because each is compiled once for every instruction set.
namespace headrace::numeric {

Loop find_cast_loop(DType from, DType to);
Loop find_arithmetic_loop(Scalar function, DType dtype);
Loop find_transcendental_loop(Scalar function, DType dtype);

}  // namespace headrace::numeric
