#include "io/remote/files.h"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "io/access_observer.h"
#include "io/descriptor.h"
#include "io/remote/download.h"
#include "io/remote/stores.h"
#include "profile/activity.h"

namespace headrace::remote {
namespace {

// No further part can be requested until the first has answered, so the first is long enough to last while
// the next are on their way. Little of it is buffered, because the rest waits at the server.
constexpr int64_t kFirstPartBytes = 8 << 20;
constexpr int64_t kFirstPartBytesHeld = 512 << 10;
constexpr int64_t kLaterPartBytes = 4 << 20;
constexpr int64_t kBytesToEarnAPart = 1 << 20;
constexpr int64_t kMostParts = 4;
constexpr int64_t kPageBytes = 64 << 10;
constexpr size_t kMostPages = 8;

size_t copy_some(Download& download, std::span<std::byte> out) {
  const size_t count = download.peek().copy(reinterpret_cast<char*>(out.data()), out.size());
  if (count > 0) download.consume(count);
  return count;
}

size_t copy_all(Download& download, std::span<std::byte> out) {
  size_t filled = 0;
  for (size_t got = 1; got > 0 && filled < out.size(); filled += got)
    got = copy_some(download, out.subspan(filled));
  return filled;
}

template <typename Sink>
void drain(Download& download, Sink sink) {
  for (std::string_view part; !(part = download.peek()).empty(); download.consume(part.size())) sink(part);
}

// Runs `read`, and reports a failure to the observer, so that a cache does not preserve the result of a
// temporary fault.
template <typename Read>
auto observed(const RemoteObject& object, Read read) {
  try {
    return read();
  } catch (const Error&) {
    if (AccessObserver* witness = current_work().files) witness->saw_file(object.name(), {.size = -1});
    throw;
  }
}

// Waits for the first response about an object.
void open_first(Download& download, const RemoteObject& object) {
  const Activity opening = Activity::relabelled(SpanKind::Open);
  download.open();
  const FileStatus status = object.status();
  if (status.size != kEndless) note_opened(object.name(), status);
  if (AccessObserver* witness = current_work().files)
    witness->saw_file(object.name(), status.size == kEndless ? status_of(object.url().text()) : status);
}

// Requests the following parts while the current one is read. The read-ahead grows as reading goes on, so
// that reading only a header costs little.
class StreamingFile : public StoredBytes {
 public:
  explicit StreamingFile(const std::string& path) : object_(path), connections_(object_.url().origin()) {
    observed(object_, [&] {
      add_part();
      open_first(parts_.front(), object_);
    });
    size_ = object_.status().size;
    if (parts_.front().ignores_ranges()) {
      parts_.front().extend_to_the_end();
      asked_up_to_ = kEndless;
    }
  }

  const std::string& path() const override { return object_.name(); }

  std::string head(size_t size) override {
    std::string head(size, '\0');
    head.resize(read(std::as_writable_bytes(std::span(head))));
    return unread_ = head;
  }

  void seek(int64_t offset) override {
    if (offset >= std::min(asked_up_to_, size_)) {
      parts_.clear();
      unread_.clear();
      asked_up_to_ = offset;
    } else {
      discard(offset);
    }
  }

 private:
  size_t read_some(std::span<std::byte> out) override {
    if (!unread_.empty()) {
      const size_t count = unread_.copy(reinterpret_cast<char*>(out.data()), out.size());
      unread_.erase(0, count);
      return count;
    }
    return observed(object_, [&]() -> size_t {
      for (;; parts_.pop_front()) {
        const int64_t wanted = std::min(kMostParts, 1 + read_so_far_ / kBytesToEarnAPart);
        while (std::ssize(parts_) < wanted && asked_up_to_ < size_) add_part();
        if (parts_.empty()) return 0;
        if (parts_.size() > 1) connections_.advance();
        const size_t count = copy_some(parts_.front(), out);
        read_so_far_ += static_cast<int64_t>(count);
        if (count > 0) return count;
      }
    });
  }

  void add_part() {
    const bool first = parts_.empty();
    const int64_t size = std::min(first ? kFirstPartBytes : kLaterPartBytes, size_ - asked_up_to_);
    parts_.emplace_back(connections_, object_, asked_up_to_, asked_up_to_ + size,
                        first ? std::min(size, kFirstPartBytesHeld) : size);
    asked_up_to_ += size;
  }

  RemoteObject object_;
  Connections connections_;
  std::deque<Download> parts_;
  int64_t size_ = kEndless;
  int64_t asked_up_to_ = 0;
  int64_t read_so_far_ = 0;
  std::string unread_;  // what head() took
};

// Small reads, as of headers and footers, are rounded up to pages, of which the latest are kept.
class RangedFile : public RandomAccessFile {
 public:
  explicit RangedFile(const std::string& path) : object_(path) {
    Connections connections(object_.url().origin());
    observed(object_, [&] {
      Download first(connections, object_, 0, kPageBytes, 0);
      open_first(first, object_);
      if (first.ignores_ranges()) return keep_a_copy(first);
      keep_page(0, first);
    });
    size_ = object_.status().size;
  }

  int64_t size() const override { return size_; }

  size_t read_at(int64_t offset, std::span<std::byte> out) const override {
    if (offset >= size_ || out.empty()) return 0;
    out = out.first(std::min<size_t>(out.size(), size_ - offset));
    if (copy_) return read_fully(fileno(copy_.get()), offset, out, object_.name());
    if (read_from_a_page(offset, out)) return out.size();
    Connections connections(object_.url().origin());
    return observed(object_, [&] {
      if (std::ssize(out) > kPageBytes / 2) {
        Download download(connections, object_, offset, offset + std::ssize(out), 0);
        return copy_all(download, out);
      }
      const int64_t begin = std::max<int64_t>(0, std::min(offset, size_ - kPageBytes));
      Download download(connections, object_, begin, std::min(size_, begin + kPageBytes), 0);
      return keep_page(begin, download).copy(reinterpret_cast<char*>(out.data()), out.size(), offset - begin);
    });
  }

 private:
  struct Page {
    int64_t begin;
    std::string bytes;
  };

  bool read_from_a_page(int64_t offset, std::span<std::byte> out) const {
    const std::lock_guard lock(mutex_);
    const auto page = std::find_if(pages_.begin(), pages_.end(), [&](const Page& each) {
      return offset >= each.begin && offset + std::ssize(out) <= each.begin + std::ssize(each.bytes);
    });
    if (page == pages_.end()) return false;
    page->bytes.copy(reinterpret_cast<char*>(out.data()), out.size(), offset - page->begin);
    return true;
  }

  std::string keep_page(int64_t begin, Download& download) const {
    std::string bytes;
    drain(download, [&](std::string_view part) { bytes += part; });
    const std::lock_guard lock(mutex_);
    if (pages_.size() == kMostPages) pages_.pop_back();
    pages_.push_front({begin, bytes});
    return bytes;
  }

  // For a server without ranges. Otherwise each read would download everything before it.
  void keep_a_copy(Download& download) {
    download.extend_to_the_end();
    copy_.reset(std::tmpfile());
    const auto check = [&](bool done) {
      if (!done) fail_with_errno("keep a temporary copy of", object_.name());
    };
    check(copy_ != nullptr);
    drain(download,
          [&](std::string_view part) { check(std::fwrite(part.data(), part.size(), 1, copy_.get()) == 1); });
    check(std::fflush(copy_.get()) == 0);
  }

  mutable RemoteObject object_;
  mutable std::mutex mutex_;
  mutable std::deque<Page> pages_;
  int64_t size_ = 0;
  std::unique_ptr<FILE, int (*)(FILE*)> copy_{nullptr, std::fclose};
};

}  // namespace

std::unique_ptr<StoredBytes> open_stream(const std::string& path) {
  return std::make_unique<StreamingFile>(path);
}

std::unique_ptr<RandomAccessFile> open_random_access(const std::string& path) {
  return std::make_unique<RangedFile>(path);
}

Bytes read_whole(const std::string& path, int64_t max_bytes) {
  RemoteObject object(path);
  Connections connections(object.url().origin());
  return observed(object, [&]() -> Bytes {
    Download download(connections, object, 0, kEndless, 0);
    open_first(download, object);
    const Activity reading = Activity::relabelled(SpanKind::Read);
    const int64_t size = object.status().size;
    if (size == kEndless) {
      std::string contents;
      drain(download, [&](std::string_view part) {
        check_whole_size(object.name(), std::ssize(contents += part), max_bytes);
      });
      return Bytes(contents);
    }
    check_whole_size(object.name(), size, max_bytes);
    auto buffer = std::make_shared<Buffer>(size);
    const std::string_view contents(reinterpret_cast<const char*>(buffer->data()),
                                    copy_all(download, {buffer->data(), buffer->size()}));
    return {std::move(buffer), contents};
  });
}

FileStatus status_of(const std::string& path) {
  require_network(path);
  if (const auto known = remembered_status(path)) return *known;
  const Activity opening = Activity::relabelled(SpanKind::Open);
  RemoteObject object(path);
  if (object.url().is_hdfs()) {
    object.confirm(hdfs_status(object.url(), object.name()));
  } else {
    Connections connections(object.url().origin());
    // This is a GET, because a URL signed for GET does not allow HEAD, and HEAD gives no reason for a
    // refusal.
    Download probe(connections, object, 0, 1, 0);
    probe.open();
    if (object.status().size == kEndless) probe.extend_to_the_end();
    drain(probe, [](std::string_view) {});
  }
  remember_status(path, object.status(), false);
  note_opened(object.name(), object.status());
  return object.status();
}

}  // namespace headrace::remote
