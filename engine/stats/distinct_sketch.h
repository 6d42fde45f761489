#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace::stats {

// HyperLogLog: counts distinct values to about 2% in 4 KiB, whatever their order.
struct DistinctSketch {
  std::vector<uint8_t> ranks;  // none until the first value

  void add(std::string_view value);
  int64_t estimate() const;
};

}  // namespace headrace::stats
