#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace headrace::scan {

// Pieces of a text, such as a column's cells. Each has two bounds: its start, and one past its end.
struct Cells {
  std::string_view operator[](int64_t index) const {
    const uint32_t* own = bounds + index * stride;
    return {text + own[0], own[1] - own[0] - 1};
  }

  const char* text;  // with 8 readable bytes after each cell
  const uint32_t* bounds;
  size_t stride;
};

inline constexpr int64_t kMostIntegersAtOnce = 128;
inline constexpr int64_t kNotRead = INT64_MIN;

struct IntegersRead {
  int64_t count = 0;
  bool has_negatives = false;
  uint64_t size_bound = 0;  // no absolute value is above it, and the largest has the same highest bit
};

// Reads the cells that are integers of up to 8 letters with no leading zero, and writes kNotRead for the
// rest.
IntegersRead read_short_integers(Cells cells, int64_t count, int64_t* out);

}  // namespace headrace::scan
