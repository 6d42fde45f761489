#include "core/data/dtype.h"

#include <bit>
#include <cmath>

#include "core/data/bytes.h"

namespace headrace {
namespace {

uint32_t shift_rounding_to_even(uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1)) >> shift;
}

constexpr uint32_t kExponentBiasGap = (127 - 15) << 23;

}  // namespace

Float16::Float16(float value) {
  const float size = std::fabs(value);
  if (std::isnan(value)) {
    bits = 0x7e00;
  } else if (size >= 65520.0F) {
    bits = 0x7c00;
  } else if (size < 0x1p-14F) {
    bits = static_cast<uint16_t>(std::nearbyint(size * 0x1p24F));
  } else {
    bits = shift_rounding_to_even(std::bit_cast<uint32_t>(size) - kExponentBiasGap, 13);
  }
  if (std::signbit(value)) bits |= 0x8000;
}

Float16::operator float() const {
  const uint32_t rest = bits & 0x7fffU;
  const float size = rest < 0x400     ? static_cast<float>(rest) * 0x1p-24F
                     : rest >= 0x7c00 ? std::bit_cast<float>(0x7f800000U | (rest << 13))
                                      : std::bit_cast<float>((rest << 13) + kExponentBiasGap);
  return (bits & 0x8000) != 0 ? -size : size;
}

BFloat16::BFloat16(float value)
    : bits(std::isnan(value) ? 0x7fc0 : shift_rounding_to_even(std::bit_cast<uint32_t>(value), 16)) {}

BFloat16::operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }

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
