#pragma once

#include <mutex>

#include "core/count.h"
#include "io/location.h"
#include "io/remote/retrying_request.h"
#include "io/remote/url.h"

namespace headrace::remote {

// A remote file while it is open. All the responses about it must agree with the first. Thread-safe.
class RemoteObject {
 public:
  // Throws Error if the URL is not one that can be read, or the network may not be reached.
  explicit RemoteObject(std::string_view path);

  const std::string& name() const { return name_; }  // without credentials
  const Url& url() const { return url_; }

  // Compares a response with the first. A size of kEndless means that the server did not say. Throws Error if
  // the file has changed.
  void confirm(const FileStatus& seen);
  bool is_confirmed() const;
  FileStatus status() const;  // valid after confirm()

 private:
  std::string name_;
  Url url_;
  mutable std::mutex mutex_;
  std::optional<FileStatus> status_;
};

// A file's bytes from `begin` to `end`, or to the file's end if that comes first. It carries on from where a
// response broke off.
class Download {
 public:
  // Sends the request, and does not wait.
  Download(Connections& connections, RemoteObject& object, int64_t begin, int64_t end, size_t capacity);

  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;

  // Waits for the response to begin, after which the object is confirmed.
  void open();
  // Valid after open(). Whether the server is sending the whole file because it does not support ranges.
  bool ignores_ranges() const { return ignores_ranges_; }
  void extend_to_the_end() { end_ = kEndless; }

  // Waits for more bytes. The result is empty at the end.
  std::string_view peek();
  void consume(size_t count);

 private:
  Request request() const;
  void send();
  int64_t end() const { return std::min(end_, size_); }

  RemoteObject& object_;
  RetryingRequest exchange_;
  int64_t position_;
  int64_t end_;
  int64_t size_ = kEndless;
  Transfer* transfer_ = nullptr;  // once the response has begun
  int64_t unwanted_ = 0;          // bytes of the response to skip, up to `position_`
  int64_t asked_from_ = 0;
  bool ignores_ranges_ = false;
};

// A FileStatus's version, from an ETag or a date: short, so that millions can be remembered.
std::string version_of(int64_t size, std::string_view validator);

}  // namespace headrace::remote
