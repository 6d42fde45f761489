#include "export/tf/code.h"

#include "core/error.h"
#include "core/text.h"
#include "export/python_text.h"

namespace headrace::tf {

std::string dtype_name(DType dtype) {
  return fmt::format("tf.{}", dtype == DType::Bytes ? "string" : name_of(dtype));
}

std::string shape_list(const Shape& shape) {
  std::vector<std::string> sizes;
  sizes.reserve(shape.rank());
  for (const int64_t size : shape) sizes.push_back(size == kUnknownSize ? "None" : std::to_string(size));
  return '[' + join(sizes, ", ") + ']';
}

std::string tensor_spec(const TensorType& type) {
  return fmt::format("tf.TensorSpec({}, {})", shape_list(type.shape), dtype_name(type.dtype));
}

std::string element_spec(const Signature& signature) {
  std::vector<std::string> fields;
  fields.reserve(signature.size());
  for (const Field& field : signature)
    fields.push_back(python_string(field.name) + ": " + tensor_spec(field.type));
  return '{' + join(fields, ", ") + '}';
}

std::string plain_value(const Tensor& tensor) {
  if (tensor.shape().rank() > 0) {
    std::vector<std::string> rows(tensor.shape()[0]);
    for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = plain_value(tensor.row(i));
    return '[' + join(rows, ", ") + ']';
  }
  return visit_dtype(tensor.dtype(), [&]<typename T>(std::type_identity<T>) -> std::string {
    const T& value = tensor.values<T>()[0];
    if constexpr (std::is_same_v<T, BytesView>) {
      return python_string(value.view());
    } else if constexpr (std::is_same_v<T, bool>) {
      return python_bool(value);
    } else if constexpr (std::is_integral_v<T>) {
      return std::to_string(value);
    } else if constexpr (std::is_same_v<T, double>) {
      return python_float(value);
    } else {
      // 0.1 rather than 0.10000000149011612.
      return python_float(std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr));
    }
  });
}

Code constant(const Tensor& tensor) {
  const std::string dtype = dtype_name(tensor.dtype());
  if (tensor.count() == 0)
    return {.text = fmt::format("tf.zeros({}, {})", shape_list(tensor.shape()), dtype),
            .type = tensor.type()};
  std::string plain = plain_value(tensor);
  return {.text = fmt::format("tf.constant({}, {})", plain, dtype),
          .type = tensor.type(),
          .plain = std::move(plain)};
}

Code cast(const Code& value, DType dtype) {
  if (value.type.dtype == dtype) return value;
  const bool saturates = is_float(value.type.dtype) && is_integer(dtype);
  return {
      .text = fmt::format("{}({}, {})", saturates ? "to_integer" : "tf.cast", value.text, dtype_name(dtype)),
      .type = {dtype, value.type.shape}};
}

}  // namespace headrace::tf
