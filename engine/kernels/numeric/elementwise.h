#pragma once

#include <cstddef>
#include <string_view>

#include "core/data/dtype.h"

namespace headrace::numeric {

// Every one is defined for all values: integers wrap, and a zero divisor or a negative exponent gives 0.
enum class Scalar : uint8_t {
  Cast,
  // One operand.
  Negate,
  Invert,
  Abs,
  Sqrt,
  Floor,
  Ceil,
  Round,
  Exp,
  Log,
  Log2,
  Log10,
  Log1p,
  Sin,
  Cos,
  Tan,
  Arctan,
  Tanh,
  Sigmoid,
  // Two operands of one type.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  Minimum,
  Maximum,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  // A bool, then two operands of one type.
  Where,
};

std::string_view name_of(Scalar function);

// Applies a function to `count` contiguous values. `out` may be an operand of the same type, but overlaps
// none otherwise. A value's result does not depend on its place in the array.
using Loop = void (*)(const void* const* operands, void* out, size_t count);

// The loop for this CPU, or null when the function is not defined for the type. Only Cast and Where take
// float16 and bfloat16, and only Where takes bytes.
Loop find_loop(Scalar function, DType operand, DType result);
// Add to Divide on float32, with a uint8 left operand cast on the way, as in `image / 255`; else null.
Loop find_pixel_loop(Scalar function);

}  // namespace headrace::numeric
