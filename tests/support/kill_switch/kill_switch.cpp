// For LD_PRELOAD. It kills the process at step number KILL_AT_STEP, where a step is halfway through a write
// to a file, or just before a renaming.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

bool is_time() {
  static std::atomic<long> steps = 0;
  const char* chosen = std::getenv("KILL_AT_STEP");
  return chosen != nullptr && ++steps == std::strtol(chosen, nullptr, 10);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" ssize_t write(int descriptor, const void* data, size_t size) {
  struct stat file {};
  const bool dies = fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && is_time();
  const ssize_t written = syscall(SYS_write, descriptor, data, dies ? size / 2 : size);
  if (dies) raise(SIGKILL);
  return written;
}

extern "C" int rename(const char* from, const char* to) noexcept {
  if (is_time()) raise(SIGKILL);
  return static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
