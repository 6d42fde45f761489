#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "io/reader.h"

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

// The most that is held in memory so that a compressed file can be read out of order.
inline constexpr int64_t kMaxUnpackedBytes = int64_t{1} << 30;

// Reads the rest of `reader` into memory. Past the limit, it throws an Error with the message `too_large`.
std::unique_ptr<RandomAccessFile> hold_in_memory(Reader& reader, const std::string& too_large);

// Opens a file whose index is at its end. If it is wrapped in gzip or zstd, or is small and remote, it is
// held in memory.
std::unique_ptr<RandomAccessFile> open_unpacked(const std::string& path);

}  // namespace headrace
