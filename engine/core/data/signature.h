#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/dtype.h"
#include "core/data/shape.h"

namespace headrace {

struct TensorType {
  DType dtype = DType::Int64;
  Shape shape;

  bool operator==(const TensorType&) const = default;
};

struct Field {
  std::string name;
  TensorType type;

  bool operator==(const Field&) const = default;
};

// What every element of a stream looks like: its fields, in order.
using Signature = std::vector<Field>;
using SignaturePtr = std::shared_ptr<const Signature>;

SignaturePtr make_signature(Signature fields);

// The field's index, or -1.
int find_field(const Signature& signature, std::string_view name);
std::vector<std::string> field_names(const Signature& signature);

// "uint8[?,?,3]"
std::string to_string(const TensorType& type);
// "image: uint8[?,?,3], label: int64"
std::string to_string(const Signature& signature);

}  // namespace headrace
