#include "kernels/numeric/elementwise.h"

#include "core/data/bytes.h"
#include "kernels/numeric/loop_families.h"

namespace headrace::numeric {
namespace {

void choose_bytes(const void* const* operands, void* out, size_t count) {
  const auto* condition = static_cast<const bool*>(operands[0]);
  for (size_t i = 0; i < count; ++i) {
    static_cast<BytesView*>(out)[i] = static_cast<const BytesView*>(operands[condition[i] ? 1 : 2])[i];
  }
}

}  // namespace

std::string_view name_of(Scalar function) {
  static constexpr std::string_view kNames[] = {
      "cast",        "negate", "invert",    "abs",     "sqrt",       "floor",    "ceil",   "round",
      "exp",         "log",    "log2",      "log10",   "log1p",      "sin",      "cos",    "tan",
      "arctan",      "tanh",   "sigmoid",   "add",     "subtract",   "multiply", "divide", "floor_divide",
      "modulo",      "power",  "minimum",   "maximum", "and",        "or",       "xor",    "shift_left",
      "shift_right", "equal",  "not_equal", "less",    "less_equal", "where"};
  static_assert(std::size(kNames) == static_cast<size_t>(Scalar::Where) + 1);
  return kNames[static_cast<size_t>(function)];
}

Loop find_loop(Scalar function, DType operand, DType result) {
  if (operand == DType::Bytes) return function == Scalar::Where ? choose_bytes : nullptr;
  if (function == Scalar::Cast) return find_cast_loop(operand, result);
  if ((function >= Scalar::Exp && function <= Scalar::Sigmoid) ||
      (function == Scalar::Power && operand == DType::Float32))
    return find_transcendental_loop(function, operand);
  if (function == Scalar::Where && size_of(operand) == 2) operand = DType::UInt16;
  return find_arithmetic_loop(function, operand);
}

}  // namespace headrace::numeric
