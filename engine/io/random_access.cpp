#include "io/random_access.h"

#include <algorithm>
#include <cstring>
#include "core/error.h"
#include "core/text.h"
#include "io/descriptor.h"
#include "io/location.h"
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

// A remote file up to this size is fetched whole, which is quicker than separate requests for its index and
// headers.
constexpr int64_t kRemoteWholeBytes = 4 << 20;

class HeldFile : public RandomAccessFile {
 public:
  HeldFile(Reader& reader, const std::string& too_large) {
    for (size_t got = 1; got > 0; size_ += static_cast<int64_t>(got)) {
      if (size_ > kMaxUnpackedBytes) throw Error(too_large);
      const size_t used = size_ % kPageBytes;
      if (used == 0) pages_.push_back(std::make_unique<Buffer>(kPageBytes));
      got = reader.read({pages_.back()->data() + used, kPageBytes - used});
    }
  }

  int64_t size() const override { return size_; }

  size_t read_at(int64_t offset, std::span<std::byte> out) const override {
    const size_t total = std::clamp<int64_t>(size_ - offset, 0, std::ssize(out));
    for (size_t done = 0; done < total;) {
      const size_t place = offset + done;
      const size_t count = std::min(total - done, kPageBytes - place % kPageBytes);
      std::memcpy(out.data() + done, pages_[place / kPageBytes]->data() + place % kPageBytes, count);
      done += count;
    }
    return total;
  }

 private:
  static constexpr size_t kPageBytes = size_t{256} << 10;

  std::vector<std::unique_ptr<Buffer>> pages_;
  int64_t size_ = 0;
};

bool starts_as_zip_or_parquet(const RandomAccessFile& file) {
  std::string mark(2, '\0');
  file.read_at(0, std::as_writable_bytes(std::span(mark)));
  return mark == "PK" || mark == "PA";
}

}  // namespace

std::unique_ptr<RandomAccessFile> open_random_access(const std::string& path) {
  return is_remote(path) ? remote::open_random_access(path) : std::make_unique<LocalFile>(path);
}

std::unique_ptr<RandomAccessFile> hold_in_memory(Reader& reader, const std::string& too_large) {
  return std::make_unique<HeldFile>(reader, too_large);
}

std::unique_ptr<RandomAccessFile> open_unpacked(const std::string& path) {
  std::unique_ptr<RandomAccessFile> file = open_random_access(path);
  const bool is_small_and_far = is_remote(path) && file->size() <= kRemoteWholeBytes;
  if (!is_small_and_far && starts_as_zip_or_parquet(*file)) return file;
  const std::unique_ptr<Reader> reader = open_reader(path);
  if (!is_small_and_far && !reader->compressed()) return file;
  return hold_in_memory(*reader, fmt::format("{} unpacks to more than {}, and cannot be read as a stream. "
                                             "Decompress it first.",
                                             path, format_bytes(kMaxUnpackedBytes)));
}

}  // namespace headrace
