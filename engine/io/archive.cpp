#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "core/error.h"
#include "core/work.h"
#include "io/location.h"

namespace headrace {
namespace {

constexpr int64_t kTarBlockBytes = 512;
constexpr size_t kHeaderReadBytes = size_t{4} << 10;
constexpr size_t kLocalReadBytes = size_t{256} << 10;
constexpr size_t kTarReadBytes = size_t{64} << 10;  // hundreds of shards may be open at once
constexpr size_t kRemoteReadBytes = size_t{8} << 20;

// libarchive gives names in the thread's locale, and they must be UTF-8 whatever the user's is.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    outer_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(outer_); }

 private:
  locale_t outer_;
};

class LibraryArchive : public Archive {
 public:
  std::optional<ArchiveEntry> next_entry() override {
    const Utf8Locale locale;
    archive_entry* entry = nullptr;
    int status = ARCHIVE_RETRY;
    while (status == ARCHIVE_RETRY) {
      throw_if_cancelled();
      status = archive_read_next_header(handle(), &entry);
      if (status == ARCHIVE_RETRY && !damage_) damage_ = header_offset();
    }
    if (status == ARCHIVE_EOF && !thrown_) return std::nullopt;
    // Other warnings concern owners, permissions and the encoding of names, and are harmless.
    const bool is_usable =
        status == ARCHIVE_OK || (status == ARCHIVE_WARN && reason().find("malformed") == std::string::npos);
    if (!is_usable || archive_entry_pathname(entry) == nullptr || archive_entry_size(entry) < 0)
      fail_as_damaged();

    ArchiveEntry found{archive_entry_pathname(entry), kind_of(entry), archive_entry_size(entry),
                       header_offset()};
    if (std::string_view(archive_format_name(handle())).ends_with("(uncompressed)") &&
        archive_entry_is_encrypted(entry) == 0) {
      found.verbatim_offset = consumed();
    }
    return found;
  }

  std::optional<int64_t> take_damage() override { return std::exchange(damage_, std::nullopt); }

 protected:
  LibraryArchive(std::string path, int64_t base) : path_(std::move(path)), base_(base) {}

  virtual std::span<const std::byte> read_more() = 0;

  void start(std::string_view what_it_is_not) {
    archive_read_set_callback_data(handle(), this);
    archive_read_set_read_callback(handle(), [](archive*, void* data, const void** out) -> la_ssize_t {
      auto& self = *static_cast<LibraryArchive*>(data);
      try {
        const std::span<const std::byte> bytes = self.read_more();
        *out = bytes.data();
        return std::ssize(bytes);
      } catch (...) {  // an exception must not pass through C
        self.thrown_ = std::current_exception();
        return ARCHIVE_FATAL;
      }
    });
    if (archive_read_open1(handle()) == ARCHIVE_OK) return;
    if (thrown_) std::rethrow_exception(thrown_);
    fail("{} is not {}, or is damaged.", path_, what_it_is_not);
  }

  archive* handle() const { return handle_.get(); }
  const std::string& path() const { return path_; }
  int64_t header_offset() const { return base_ + archive_read_header_position(handle()); }
  int64_t consumed() const { return base_ + archive_filter_bytes(handle(), 0); }

 private:
  size_t read_some(std::span<std::byte> out) override {
    const la_ssize_t got = archive_read_data(handle(), out.data(), out.size());
    if (got < 0) fail_as_damaged();
    return got;
  }

  static ArchiveEntry::Kind kind_of(archive_entry* entry) {
    if (archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) == AE_IFLNK)
      return ArchiveEntry::Kind::Link;
    return archive_entry_filetype(entry) == AE_IFREG ? ArchiveEntry::Kind::File : ArchiveEntry::Kind::Other;
  }

  std::string reason() const {
    const char* text = archive_error_string(handle());
    return text != nullptr ? text : "unreadable entry";
  }

  [[noreturn]] void fail_as_damaged() const {
    if (thrown_) std::rethrow_exception(thrown_);
    fail("{} is damaged or cut short near byte {} ({}).", path_, consumed(), reason());
  }

  std::string path_;
  int64_t base_;
  std::exception_ptr thrown_;
  std::optional<int64_t> damage_;
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

class SequentialArchive : public LibraryArchive {
 protected:
  SequentialArchive(const std::string& path, std::unique_ptr<Reader> reader, int64_t offset)
      : LibraryArchive(path, offset), reader_(std::move(reader)) {}

 private:
  std::span<const std::byte> read_more() override {
    return {buffer_.data(), reader_->read({buffer_.data(), buffer_.size()})};
  }

  std::unique_ptr<Reader> reader_;
  Buffer buffer_{kTarReadBytes};
};

class PackedStream : public SequentialArchive {
 public:
  PackedStream(const std::string& path, std::unique_ptr<Reader> reader, bool is_zip)
      : SequentialArchive(path, std::move(reader), 0) {
    if (is_zip) {
      archive_read_support_format_zip_streamable(handle());
    } else {
      archive_read_support_filter_bzip2(handle());
      archive_read_support_filter_xz(handle());
      archive_read_support_format_raw(handle());
      archive_read_support_format_empty(handle());
    }
    start(is_zip ? "a zip file" : "a bzip2 or xz file");
  }
};

class TarArchive : public SequentialArchive {
 public:
  TarArchive(const std::string& path, std::unique_ptr<Reader> reader, int64_t offset)
      : SequentialArchive(path, std::move(reader), offset) {
    archive_read_support_format_tar(handle());
    // Reading past the end mark also reaches the checksum of a compressed file.
    archive_read_set_options(handle(), "tar:read_concatenated_archives");
    start("a tar file");
  }

  std::optional<ArchiveEntry> next_entry() override {
    std::optional<ArchiveEntry> entry = LibraryArchive::next_entry();
    if (!entry && consumed() - header_offset() < kTarBlockBytes)
      fail("{} is cut short: it ends at byte {}, without a tar file's end mark.", path(), consumed());
    return entry;
  }
};

class ZipArchive : public LibraryArchive {
 public:
  ZipArchive(const std::string& path, std::shared_ptr<const RandomAccessFile> file)
      : LibraryArchive(path, 0), file_(std::move(file)) {
    archive_read_support_format_zip_seekable(handle());
    archive_read_set_seek_callback(handle(), [](archive*, void* data, la_int64_t offset, int whence) {
      return static_cast<ZipArchive*>(static_cast<LibraryArchive*>(data))->seek(offset, whence);
    });
    archive_read_set_skip_callback(handle(), [](archive*, void* data, la_int64_t count) -> la_int64_t {
      return static_cast<ZipArchive*>(static_cast<LibraryArchive*>(data))->seek(count, SEEK_CUR) < 0 ? 0
                                                                                                     : count;
    });
    start("a whole zip file");
  }

 private:
  la_int64_t seek(int64_t offset, int whence) {
    const int64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? offset_ : file_->size();
    if (offset < -origin || offset > file_->size() - origin) return ARCHIVE_FATAL;
    read_bytes_ = kHeaderReadBytes;
    return offset_ = origin + offset;
  }

  // The read size grows while reads are sequential.
  std::span<const std::byte> read_more() override {
    if (buffer_.size() < read_bytes_) buffer_.resize(read_bytes_);
    const size_t got = file_->read_at(offset_, std::span(buffer_).first(read_bytes_));
    offset_ += static_cast<int64_t>(got);
    read_bytes_ = std::min(8 * read_bytes_, is_remote(path()) ? kRemoteReadBytes : kLocalReadBytes);
    return std::span(buffer_).first(got);
  }

  std::shared_ptr<const RandomAccessFile> file_;
  int64_t offset_ = 0;
  size_t read_bytes_ = kHeaderReadBytes;
  std::vector<std::byte> buffer_;
};

}  // namespace

std::unique_ptr<Archive> Archive::of_tar(const std::string& path, std::unique_ptr<Reader> reader,
                                         int64_t offset) {
  return std::make_unique<TarArchive>(path, std::move(reader), offset);
}

std::unique_ptr<Archive> Archive::of_zip(const std::string& path,
                                         std::shared_ptr<const RandomAccessFile> file) {
  return std::make_unique<ZipArchive>(path, std::move(file));
}

std::unique_ptr<Archive> Archive::of_stream(const std::string& path, std::unique_ptr<Reader> reader,
                                            bool is_zip) {
  return std::make_unique<PackedStream>(path, std::move(reader), is_zip);
}

}  // namespace headrace
