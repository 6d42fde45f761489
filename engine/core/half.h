#pragma once

#include <cstdint>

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

}  // namespace headrace
