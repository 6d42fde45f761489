#pragma once

#include <filesystem>

#include "core/data/chunk.h"

namespace headrace::cli {

// Writes elements as 000000.npz, 000001.npz, ..., for numpy.load.
class NpzFolder {
 public:
  NpzFolder(std::filesystem::path folder, int64_t first_number);

  void save(const Chunk& chunk);
  // Whether files from an earlier, longer run follow the last one written.
  bool has_leftovers() const;

 private:
  std::filesystem::path next_path() const;

  std::filesystem::path folder_;
  int64_t saved_;
};

}  // namespace headrace::cli
