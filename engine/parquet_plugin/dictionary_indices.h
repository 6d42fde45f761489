#pragma once

#include <cstdint>
#include <span>

namespace headrace::parquet_plugin {

// Decodes a page's indices into its dictionary, which are in runs that are either repeated or bit-packed.
// Arrow gives only the values that they stand for, and takes twice as long.
class DictionaryIndices {
 public:
  // How far past its result read() may write.
  static constexpr int64_t kSpare = 8;

  DictionaryIndices() = default;
  // `bytes` must have 64 readable bytes after it.
  DictionaryIndices(std::span<const uint8_t> bytes, int64_t dictionary_size);

  // Throws if there are too few, or if one is not in the dictionary.
  void read(int64_t count, uint32_t* out);

 private:
  void start_run();

  std::span<const uint8_t> rest_;
  int64_t dictionary_size_ = 0;
  int width_ = 0;     // in bits
  int64_t left_ = 0;  // in the run
  uint32_t repeated_ = 0;
  const uint8_t* packed_ = nullptr;  // null in a repeated run
  int64_t unpacked_ = 0;             // how many of a packed run have been read
};

}  // namespace headrace::parquet_plugin
