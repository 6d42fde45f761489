#include "io/reader.h"

#include <algorithm>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "io/decompression.h"
#include "io/descriptor.h"
#include "io/remote/files.h"

namespace headrace {
namespace {

constexpr size_t kStepBytes = size_t{4} << 20;  // between chances to cancel

class FileReader : public StoredBytes {
 public:
  explicit FileReader(const std::string& path) : file_(path) {}

  const std::string& path() const override { return file_.path(); }
  void seek(int64_t offset) override { offset_ = offset; }

  std::string head(size_t size) override {
    std::string head(size, '\0');
    head.resize(file_.read_at(0, std::as_writable_bytes(std::span(head))));
    return head;
  }

 private:
  size_t read_some(std::span<std::byte> out) override {
    const size_t got = file_.read_at(offset_, out);
    offset_ += static_cast<int64_t>(got);
    return got;
  }

  ReadableFile file_;
  int64_t offset_ = 0;
};

// What a download leaves in a file's place when it lacks a step or a permission.
void refuse_placeholder(const std::string& path, std::string_view head) {
  if (is_lfs_pointer(head))
    fail("{} is a Git LFS pointer, and not the data. Fetch that with git lfs pull.", path);
  const std::string text =
      lower_ascii(head.substr(std::min(head.size(), head.find_first_not_of("\xEF\xBB\xBF \t\r\n"))));
  if (!text.starts_with("<!doctype html") && !text.starts_with("<html")) return;
  // A page may itself be the data, under a page's or a text's name.
  const std::string extension =
      lower_ascii(std::filesystem::path(path.substr(0, path.find('?'))).extension().string());
  const auto mentions = [&](const char* words) { return text.find(words) != std::string::npos; };
  const bool asks_who = mentions("sign in") || mentions("signin") || mentions("log in") || mentions("login");
  if (extension.find("htm") != std::string::npos || ((extension.empty() || extension == ".txt") && !asks_who))
    return;
  fail("{} is a web page, such as a sign-in page, and not the data. Download it again, with access to it.",
       path);
}

}  // namespace

size_t Reader::read(std::span<std::byte> out) {
  size_t filled = 0;
  try {
    while (filled < out.size() && !failure_) {
      throw_if_cancelled();
      const size_t got = read_some(out.subspan(filled, std::min(out.size() - filled, kStepBytes)));
      if (got == 0) break;
      filled += got;
    }
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (failure_ && filled == 0) std::rethrow_exception(failure_);
  return filled;
}

int64_t Reader::discard(int64_t count) {
  std::vector<std::byte> scratch(std::min<int64_t>(count, 1 << 18));
  int64_t passed = 0;
  for (size_t got = 1; passed < count && got > 0; passed += static_cast<int64_t>(got))
    got = read(std::span(scratch).first(std::min<size_t>(count - passed, scratch.size())));
  return passed;
}

std::unique_ptr<Reader> open_reader(const std::string& path, const ReaderOptions& options) {
  std::unique_ptr<StoredBytes> file =
      is_remote(path) ? remote::open_stream(path) : std::make_unique<FileReader>(path);
  const std::string head = options.compression == Compression::None ? "" : file->head(1024);
  refuse_placeholder(file->path(), head);
  if (std::unique_ptr<Reader> unpacked = decompressed(file, options.compression, head)) {
    unpacked->discard(options.offset);
    return unpacked;
  }
  file->seek(options.offset);
  return file;
}

}  // namespace headrace
