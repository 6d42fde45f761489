#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>

namespace headrace {

// A sequential stream of bytes.
class Reader {
 public:
  virtual ~Reader() = default;

  // Fills `out` and returns the number of bytes read, which is smaller only at the end or just before damage.
  // Throws Error, naming the file, once everything before the damage has been returned.
  size_t read(std::span<std::byte> out);
  // Reads past `count` bytes, or to the end.
  int64_t discard(int64_t count);  // returns how many there were

  // Whether the file is stored compressed, so that starting at an offset costs as much as reading up to it.
  virtual bool compressed() const { return false; }

 protected:
  // Reads at least one byte, unless at the end.
  virtual size_t read_some(std::span<std::byte> out) = 0;

 private:
  std::exception_ptr failure_;
};

// ByContent recognises gzip and zstd. It cannot recognise zlib, which has no magic number.
enum class Compression { ByContent, None, Gzip, Zlib, Zstd };

struct ReaderOptions {
  int64_t offset = 0;  // within the contents, once decompressed; it may lie past their end
  Compression compression = Compression::ByContent;
};

// A file's contents, decompressed. Their checksums are verified at the end.
std::unique_ptr<Reader> open_reader(const std::string& path, const ReaderOptions& options = {});

// A local or remote file before any decompression.
class StoredBytes : public Reader {
 public:
  virtual const std::string& path() const = 0;  // for messages
  // Up to `size` bytes from the start of the file. Call this, and then seek(), before the first read.
  virtual std::string head(size_t size) = 0;
  virtual void seek(int64_t offset) = 0;
};

}  // namespace headrace
