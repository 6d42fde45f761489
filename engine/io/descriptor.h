#pragma once

#include <unistd.h>

#include <cstdint>
#include <string>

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

// Refuses folders, pipes and devices, which could block for ever.
class ReadableFile {
 public:
  explicit ReadableFile(const std::string& path);

  int number() const { return descriptor_.number(); }
  int64_t size() const { return size_; }

 private:
  FileDescriptor descriptor_;
  int64_t size_ = 0;
};

// Throws "cannot `action` `path`: " and the reason in errno.
[[noreturn]] void fail_with_errno(const char* action, const std::string& path);

}  // namespace headrace
