#include "io/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace headrace {

ReadableFile::ReadableFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (path.find('\0') != std::string::npos) fail("cannot read a file whose name holds a zero byte.");
  struct stat status {};
  if (number() < 0 || fstat(number(), &status) != 0) fail_with_errno("read", path);
  if (S_ISDIR(status.st_mode)) fail("cannot read {}: it is a folder, not a file.", path);
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file.", path);
  size_ = status.st_size;
}

void fail_with_errno(const char* action, const std::string& path) {
  fail("cannot {} {}: {}.", action, path, std::generic_category().message(errno));
}

}  // namespace headrace
