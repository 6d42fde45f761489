#pragma once

#include <unistd.h>

#include <cstdint>
#include <span>
#include <string>

#include "io/location.h"

namespace headrace {

// An open file, closed on leaving scope.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() {
    if (number_ >= 0) close(number_);
  }

  int number() const { return number_; }

 private:
  int number_;
};

// A local file. Refuses folders, pipes and devices, which could block for ever.
class ReadableFile {
 public:
  explicit ReadableFile(const std::string& path);

  int number() const { return descriptor_.number(); }
  int64_t size() const { return size_; }
  const std::string& path() const { return path_; }
  // Fills `out` and returns the number of bytes read, which is smaller only at the end of the file.
  size_t read_at(int64_t offset, std::span<std::byte> out) const;

 private:
  std::string path_;
  FileDescriptor descriptor_;
  int64_t size_ = 0;
};

// The size is -1, with the reason in errno, if the file cannot be read.
FileStatus local_status(const std::string& path);

// `path` is for errors. A read is short only at the end of the file.
size_t read_fully(int descriptor, int64_t offset, std::span<std::byte> out, const std::string& path);
void write_all(const FileDescriptor& file, std::string_view contents, const std::string& path);
void check_whole_size(const std::string& path, int64_t size, int64_t max_bytes);

// Throws "cannot `action` `path`: " and the reason in errno.
[[noreturn]] void fail_with_errno(const char* action, const std::string& path);

}  // namespace headrace
