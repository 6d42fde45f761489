#include "io/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "core/text.h"
#include "io/access_observer.h"

namespace headrace {
namespace {

FileStatus status_from(const struct stat& status) {
  // The version includes the change time, because `cp -p` and `tar` can set the modification time to
  // anything.
  return {status.st_size, fmt::format("{}.{:09} {}.{:09}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
}

}  // namespace

ReadableFile::ReadableFile(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (path.find('\0') != std::string::npos) fail("cannot read a file whose name holds a zero byte.");
  struct stat status {};
  const bool opened = number() >= 0 && fstat(number(), &status) == 0;
  if (AccessObserver* witness = current_work().files) {
    const int reason = errno;
    witness->saw_file(path, opened ? status_from(status) : FileStatus{.size = -1});
    errno = reason;
  }
  if (!opened) fail_with_errno("read", path);
  if (S_ISDIR(status.st_mode)) fail("cannot read {}: it is a folder, not a file.", path);
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file.", path);
  size_ = status.st_size;
}

size_t ReadableFile::read_at(int64_t offset, std::span<std::byte> out) const {
  try {
    const size_t got = read_fully(number(), offset, out, path_);
    // The size is checked again, because files in /sys always hold less than they claim.
    struct stat now {};
    if (got < out.size() && offset + static_cast<int64_t>(got) < size_ && fstat(number(), &now) == 0 &&
        now.st_size != size_)
      fail("{} changed while it was being read. Run again once nothing is writing it.", path_);
    return got;
  } catch (const Error&) {
    // The failure is reported, so that a cache does not preserve the result of a temporary fault.
    if (AccessObserver* witness = current_work().files) witness->saw_file(path_, {.size = -1});
    throw;
  }
}

size_t read_fully(int descriptor, int64_t offset, std::span<std::byte> out, const std::string& path) {
  constexpr size_t kStepBytes = size_t{16} << 20;  // between chances to cancel
  size_t filled = 0;
  while (filled < out.size()) {
    throw_if_cancelled();
    const ssize_t got = pread(descriptor, out.data() + filled, std::min(out.size() - filled, kStepBytes),
                              offset + static_cast<int64_t>(filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail_with_errno("read", path);
    if (got > 0) filled += got;
  }
  return filled;
}

FileStatus local_status(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {.size = -1};
  constexpr mode_t kAllMayRead = S_IRUSR | S_IRGRP | S_IROTH;
  if ((status.st_mode & kAllMayRead) != kAllMayRead && access(path.c_str(), R_OK) != 0) return {.size = -1};
  return status_from(status);
}

void write_all(const FileDescriptor& file, std::string_view contents, const std::string& path) {
  if (file.number() < 0) fail_with_errno("write", path);
  while (!contents.empty()) {
    const ssize_t written = write(file.number(), contents.data(), contents.size());
    if (written < 0 && errno != EINTR) fail_with_errno("write", path);
    if (written > 0) contents.remove_prefix(written);
  }
}

void check_whole_size(const std::string& path, int64_t size, int64_t max_bytes) {
  if (size > max_bytes)
    fail("{} is too large to read whole: the limit is {}.", path, format_bytes(max_bytes));
}

void fail_with_errno(const char* action, const std::string& path) {
  fail("cannot {} {}: {}.", action, path, std::generic_category().message(errno));
}

}  // namespace headrace
