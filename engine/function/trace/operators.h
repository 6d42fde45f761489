#pragma once

#include "function/ops/numeric.h"
#include "function/trace/conversion.h"

// Python's operators on traced values. Plain numbers give plain numbers, worked out at once if they are
// literals.
namespace headrace::fn {

// + - * / // % ** @ & | ^ << >>
Value binary(Builder& builder, std::string_view sign, const Value& a, const Value& b);
// `function` is one of those from Scalar::Add to Scalar::ShiftRight.
Value arithmetic(Builder& builder, Scalar function, const Value& a, const Value& b);
// `function` is one of those from Scalar::Negate to Scalar::Sigmoid.
// With `stays_plain`, a plain number gives one whatever the function, as in Python's math module.
Value unary(Builder& builder, Scalar function, const Value& value, bool stays_plain = false);
// == != < <= > >= in, not in, is, is not
Value compare(Builder& builder, std::string_view sign, const Value& a, const Value& b);
Value where(Builder& builder, const Value& condition, const Value& a, const Value& b);

// Python's truth value, as a bool literal or a bool scalar.
Value truth(Builder& builder, const Value& value);
Value logical_not(Builder& builder, const Value& value);

// Reduces the axes whose bits are set. Float16 and bfloat16 give float32.
ValueId reduce(Builder& builder, Reduction reduction, ValueId tensor, unsigned axes, bool keep_axes);
inline unsigned all_axes(int rank) { return (1U << rank) - 1; }

}  // namespace headrace::fn
