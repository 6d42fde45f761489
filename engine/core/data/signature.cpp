#include "core/data/signature.h"

namespace headrace {

SignaturePtr make_signature(Signature fields) { return std::make_shared<const Signature>(std::move(fields)); }

int find_field(const Signature& signature, std::string_view name) {
  for (size_t index = 0; index < signature.size(); ++index) {
    if (signature[index].name == name) return static_cast<int>(index);
  }
  return -1;
}

std::vector<std::string> field_names(const Signature& signature) {
  std::vector<std::string> names;
  names.reserve(signature.size());
  for (const Field& field : signature) names.push_back(field.name);
  return names;
}

std::string to_string(const TensorType& type) {
  return std::string(name_of(type.dtype)) + to_string(type.shape);
}

std::string to_string(const Signature& signature) {
  std::string text;
  for (const Field& field : signature) {
    if (!text.empty()) text += ", ";
    text += field.name + ": " + to_string(field.type);
  }
  return text;
}

}  // namespace headrace
