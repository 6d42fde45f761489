#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <random>

#include "core/error.h"
#include "core/work.h"
#include "io/descriptor.h"
#include "io/remote/files.h"

namespace headrace {
namespace {

Bytes read_local_file(const std::string& path, int64_t max_bytes) {
  const ReadableFile file(path);
  check_whole_size(path, file.size(), max_bytes);
  auto buffer = std::make_shared<Buffer>(file.size());
  const std::string_view contents(reinterpret_cast<const char*>(buffer->data()),
                                  file.read_at(0, {buffer->data(), buffer->size()}));
  return {std::move(buffer), contents};
}

}  // namespace

Bytes read_file(std::string_view path) { return read_file_up_to(path, kMaxWholeFileBytes); }

Bytes read_file_up_to(std::string_view path, int64_t max_bytes) {
  const std::string name(path);
  if (is_remote(name)) return remote::read_whole(name, max_bytes);
  Bytes contents;
  blocking(
      [&] { contents = read_local_file(name, max_bytes); });  // the disk may be slow, or on a network too
  return contents;
}

// The name is random, because jobs in containers may share both a process id and a folder.
std::filesystem::path draft_beside(const std::filesystem::path& path) {
  std::random_device chance;
  return path.parent_path() / fmt::format(".headrace-{:08x}{:08x}.tmp", chance(), chance());
}

void write_file_atomically(const std::filesystem::path& path, std::string_view contents,
                           Durability durability) {
  struct stat existing {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // such as /dev/stdout, which must not be replaced
    return write_all(FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), contents, path);
  }
  if (exists && access(path.c_str(), W_OK) != 0) fail_with_errno("write", path);

  const std::filesystem::path target =
      exists ? std::filesystem::canonical(path) : path;  // so that a symbolic link is not replaced
  const auto draft = draft_beside(target);
  try {
    const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    write_all(file, contents, path);
    if (exists) fchmod(file.number(), existing.st_mode & 07777);
    if (durability == Durability::Synced && fsync(file.number()) != 0) fail_with_errno("write", path);
    if (rename(draft.c_str(), target.c_str()) != 0) fail_with_errno("write", path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace headrace
