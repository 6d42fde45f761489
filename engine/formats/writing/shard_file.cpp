#include "formats/writing/shard_file.h"

#include <fcntl.h>

namespace headrace {
namespace {

constexpr size_t kBytesAtOnce = 2 << 20;

}  // namespace

ShardFile::ShardFile(const std::filesystem::path& path)
    : path_(path),
      draft_(path.parent_path() / ('.' + path.filename().string() + ".draft")),
      file_(open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (file_.number() < 0) fail_with_errno("write", path_);
}

void ShardFile::append(std::string_view bytes) {
  if (pending_.append(bytes).size() >= kBytesAtOnce) flush();
}

void ShardFile::flush() {
  write_all(file_, pending_, path_);
  // The disk starts now, so that publish() has little to wait for.
  sync_file_range(file_.number(), written_, std::ssize(pending_), SYNC_FILE_RANGE_WRITE);
  written_ = size();
  pending_.clear();
}

void ShardFile::publish() {
  flush();
  if (fsync(file_.number()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0)
    fail_with_errno("write", path_);
  fsync(FileDescriptor(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).number());
}

}  // namespace headrace
