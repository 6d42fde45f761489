#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <span>
#include <string>

namespace headrace {

// Bytes from start to end.
class Reader {
 public:
  virtual ~Reader() = default;

  // Fills `out`, and returns how much of it: less only at the end, or just before damage. Throws Error,
  // naming the file, once all that comes before the damage has been returned.
  size_t read(std::span<std::byte> out);

 protected:
  // At least one byte, unless at the end.
  virtual size_t read_some(std::span<std::byte> out) = 0;

 private:
  std::exception_ptr failure_;
};

// A file's contents, decompressed if they are gzip or zstd. Their checksums are verified at the end.
std::unique_ptr<Reader> open_reader(const std::string& path);

}  // namespace headrace
