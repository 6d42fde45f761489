#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace headrace::stats {

// Counts distinct values, whatever their order: exactly while they are few, and then by HyperLogLog, to about
// 2%.
struct DistinctSketch {
  std::vector<uint8_t> ranks;           // none until the first value
  std::unordered_set<uint64_t> hashes;  // of all the values; empty once they are too many

  bool is_exact() const { return !hashes.empty(); }
  void add(std::string_view value);
  int64_t estimate() const;
};

}  // namespace headrace::stats
