#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace headrace {

// A file's bytes as stored, in any order and from any number of threads. Each read of a remote one is a
// request, so read much at a time.
class RandomAccessFile {
 public:
  virtual ~RandomAccessFile() = default;

  virtual int64_t size() const = 0;
  // Fills `out` and returns the number of bytes read, which is smaller only at the end of the file. Throws
  // Error, naming the file.
  virtual size_t read_at(int64_t offset, std::span<std::byte> out) const = 0;
};

std::unique_ptr<RandomAccessFile> open_random_access(const std::string& path);

}  // namespace headrace
