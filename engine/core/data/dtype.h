#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace headrace {

// Storage only: arithmetic happens in float. Conversions round to nearest, ties to even.
struct Float16 {
  uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value);
  explicit operator float() const;
};

struct BFloat16 {
  uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value);
  explicit operator float() const;
};

class BytesView;

enum class DType : uint8_t {
  Bool,
  UInt8,
  Int8,
  Int16,
  UInt16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Bytes,
};

inline constexpr std::array kAllDTypes{DType::Bool,     DType::UInt8,   DType::Int8,    DType::Int16,
                                       DType::UInt16,   DType::Int32,   DType::Int64,   DType::Float16,
                                       DType::BFloat16, DType::Float32, DType::Float64, DType::Bytes};

std::string_view name_of(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
size_t size_of(DType dtype);

constexpr bool is_integer(DType dtype) { return dtype >= DType::UInt8 && dtype <= DType::Int64; }
constexpr bool is_float(DType dtype) { return dtype >= DType::Float16 && dtype <= DType::Float64; }

// Calls `visitor(std::type_identity<T>{})` with the C++ type that stores `dtype`.
template <typename Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::Bool:
      return visitor(std::type_identity<bool>{});
    case DType::UInt8:
      return visitor(std::type_identity<uint8_t>{});
    case DType::Int8:
      return visitor(std::type_identity<int8_t>{});
    case DType::Int16:
      return visitor(std::type_identity<int16_t>{});
    case DType::UInt16:
      return visitor(std::type_identity<uint16_t>{});
    case DType::Int32:
      return visitor(std::type_identity<int32_t>{});
    case DType::Int64:
      return visitor(std::type_identity<int64_t>{});
    case DType::Float16:
      return visitor(std::type_identity<Float16>{});
    case DType::BFloat16:
      return visitor(std::type_identity<BFloat16>{});
    case DType::Float32:
      return visitor(std::type_identity<float>{});
    case DType::Float64:
      return visitor(std::type_identity<double>{});
    case DType::Bytes:
      break;
  }
  return visitor(std::type_identity<BytesView>{});
}

template <typename T>
consteval DType dtype_of() {
  for (const DType dtype : kAllDTypes) {
    if (visit_dtype(dtype, [](auto tag) { return std::is_same_v<typename decltype(tag)::type, T>; })) {
      return dtype;
    }
  }
  __builtin_unreachable();  // a compile error for any other type
}

}  // namespace headrace
