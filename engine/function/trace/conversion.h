#pragma once

#include "function/ops/elementwise.h"
#include "function/ops/shapes.h"
#include "function/trace/builder.h"

// How literals, lists and tensors come to have one type.
namespace headrace::fn {

// The common type, as torch.promote_types gives it. Throws Error for bytes with a number.
DType promote(DType a, DType b);
// The type that arithmetic is done in: float32 for float16 and bfloat16, which are only stored.
DType computed_as(DType dtype);

// The types found in some values.
struct Typing {
  std::optional<DType> strong;  // of the tensors
  std::optional<DType> weak;    // of the plain numbers: bool, int64 or float64

  // Throws Error for what cannot be a tensor.
  static Typing of(const Builder& builder, std::span<const Value> values);
  static Typing of(const Builder& builder, const Value& value) { return of(builder, {&value, 1}); }

  // The type that they all take.
  DType common() const;
};

// Whether it is a number or a weak Symbol.
bool is_plain_number(const Value& value);
// Whether it is a list or a tuple, or a Symbol that stands for a list.
bool is_list(const Value& value);
inline bool is_json(const Value& value) {
  return value.get<Symbol>() != nullptr && value.get<Symbol>()->json;
}
// Whether it holds no Symbol.
bool is_literal(const Value& value);
// Whether each literal in it keeps its value as `dtype`, give or take rounding.
bool literals_fit(const Value& value, DType dtype);
void require_literals_fit(const Value& value, DType dtype);

// The shape that it has as a tensor. Throws Error for a ragged list.
Shape shape_of(const Builder& builder, const Value& value);
// A value that holds no Symbol, as a tensor.
Tensor literal_tensor(const Builder& builder, const Value& value, DType dtype);

// Converts as `float32(x)` does: integers wrap.
ValueId cast(Builder& builder, const Value& value, DType dtype);
// The same, but a plain number that does not fit is an error.
ValueId adopt(Builder& builder, const Value& value, DType dtype);
// Converts it to a tensor of its own natural type.
ValueId to_tensor(Builder& builder, const Value& value);

// Takes an integer scalar. One that is not a literal is appended to `inputs`. `what` names it in errors.
Setting to_setting(Builder& builder, const Value& value, std::vector<ValueId>& inputs, std::string_view what);

// The size of an axis, as a plain number.
Value size_along(Builder& builder, ValueId tensor, int axis);

}  // namespace headrace::fn
