#pragma once

#include "io/reader.h"

namespace headrace {

// A local or remote file before any decompression.
class StoredBytes : public Reader {
 public:
  virtual const std::string& path() const = 0;  // for messages
  // Up to `size` bytes from the start of the file. Call this, and then seek(), before the first read.
  virtual std::string head(size_t size) = 0;
  virtual void seek(int64_t offset) = 0;
};

}  // namespace headrace
