#include "core/dtype.h"

#include "core/bytes.h"

namespace headrace {

std::string_view name_of(DType dtype) {
  static constexpr std::array<std::string_view, kAllDTypes.size()> kNames{
      "bool",  "uint8",   "int8",     "int16",   "uint16",  "int32",
      "int64", "float16", "bfloat16", "float32", "float64", "bytes"};
  return kNames[static_cast<size_t>(dtype)];
}

std::optional<DType> parse_dtype(std::string_view name) {
  for (const DType dtype : kAllDTypes) {
    if (name_of(dtype) == name) return dtype;
  }
  return std::nullopt;
}

size_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto tag) { return sizeof(typename decltype(tag)::type); });
}

}  // namespace headrace
