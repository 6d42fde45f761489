#pragma once

#include <string>
#include <vector>

#include "core/data/signature.h"
#include "core/data/tensor.h"

// Pieces of TensorFlow code.
namespace headrace::tf {

// How tightly Python binds an expression.
enum class Binding : uint8_t { Comparison, Or, Xor, And, Sum, Product, Unary, Power, Atom };

// An expression whose value is a tensor.
struct Code {
  std::string text;
  Binding binding = Binding::Atom;
  TensorType type;
  // For a constant, its value in plain Python, which TensorFlow converts when it stands beside a tensor.
  std::string plain;

  // The text, in brackets unless it binds at least as tightly as `wanted`.
  std::string at_least(Binding wanted) const { return binding < wanted ? '(' + text + ')' : text; }
  const std::string& shortest() const { return plain.empty() ? text : plain; }
};

// Thrown for what TensorFlow has no counterpart of.
struct Untranslated {
  std::string what;
};

std::string dtype_name(DType dtype);
// `[224, None]`
std::string shape_list(const Shape& shape);
std::string tensor_spec(const TensorType& type);
// A dict with a tensor_spec for each field.
std::string element_spec(const Signature& signature);
// The tensor's values as nested Python lists.
std::string plain_value(const Tensor& tensor);
Code constant(const Tensor& tensor);
Code cast(const Code& value, DType dtype);

}  // namespace headrace::tf
