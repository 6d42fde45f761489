#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "core/data/bytes.h"

namespace headrace {

// Copies the row at each `source(index)` to `out`, side by side. Shuffled rows are rarely in the CPU's cache,
// so it asks for later ones early.
void gather_rows(size_t count, size_t row_bytes, const auto& source, std::byte* out) {
  const auto copy = [&](auto size) {
    const size_t ahead = size <= 64 ? 24 : 4;
    for (size_t index = 0; index < count; ++index, out += size) {
      if (index + ahead < count) {
        const std::byte* later = source(index + ahead);
        for (size_t offset = 0; offset < std::min<size_t>(size, 1024); offset += 64)
          __builtin_prefetch(later + offset);
      }
      std::memcpy(out, source(index), size);
    }
  };
  if (row_bytes == 8) return copy(std::integral_constant<size_t, 8>());
  if (row_bytes == 4) return copy(std::integral_constant<size_t, 4>());
  if (row_bytes == sizeof(BytesView)) return copy(std::integral_constant<size_t, sizeof(BytesView)>());
  copy(row_bytes);
}

}  // namespace headrace
