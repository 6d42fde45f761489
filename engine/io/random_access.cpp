#include "io/random_access.h"

#include "io/descriptor.h"
#include "io/remote/files.h"

namespace headrace {
namespace {

class LocalFile : public RandomAccessFile {
 public:
  explicit LocalFile(const std::string& path) : file_(path) {}

  int64_t size() const override { return file_.size(); }
  size_t read_at(int64_t offset, std::span<std::byte> out) const override {
    return file_.read_at(offset, out);
  }

 private:
  ReadableFile file_;
};

}  // namespace

std::unique_ptr<RandomAccessFile> open_random_access(const std::string& path) {
  return is_remote(path) ? remote::open_random_access(path) : std::make_unique<LocalFile>(path);
}

}  // namespace headrace
