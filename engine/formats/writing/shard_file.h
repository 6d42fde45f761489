#pragma once

#include <filesystem>

#include "io/descriptor.h"

namespace headrace {

// A file that appears whole or not at all. Until then it has a hidden name, which the next try writes over.
class ShardFile {
 public:
  explicit ShardFile(const std::filesystem::path& path);
  ShardFile(const ShardFile&) = delete;
  ShardFile& operator=(const ShardFile&) = delete;
  ~ShardFile() { unlink(draft_.c_str()); }

  void append(std::string_view bytes);
  int64_t size() const { return written_ + std::ssize(pending_); }
  // Once this returns, it outlasts a power cut.
  void publish();

 private:
  void flush();

  std::filesystem::path path_;
  std::filesystem::path draft_;
  FileDescriptor file_;
  std::string pending_;
  int64_t written_ = 0;
};

}  // namespace headrace
