#include "io/remote/download.h"

#include <xxhash.h>

#include <charconv>

#include "io/access_observer.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

// The number that follows `mark`; kEndless if there is none.
int64_t number_after(std::string_view text, std::string_view mark) {
  const size_t place = text.find(mark);
  int64_t number = kEndless;
  if (place != std::string_view::npos)
    std::from_chars(text.begin() + place + mark.size(), text.end(), number);
  return number < 0 ? kEndless : number;
}

}  // namespace

std::string version_of(int64_t size, std::string_view validator) {
  if (size == 0) validator = "empty";  // a server refuses any range of it, with no ETag
  if (validator.starts_with("W/")) validator.remove_prefix(2);
  if (validator.size() > 1 && validator.starts_with('"'))
    validator = validator.substr(1, validator.size() - 2);
  return validator.empty() ? "" : fmt::format("{:016x}", XXH3_64bits(validator.data(), validator.size()));
}

RemoteObject::RemoteObject(std::string_view path) : name_(hidden(path)) {
  check_url(path);
  require_network(name_);
  url_ = revealed(path);
}

void RemoteObject::confirm(const FileStatus& seen) {
  const std::lock_guard lock(mutex_);
  if (!status_) status_ = seen;
  if (status_->size == kEndless) status_->size = seen.size;
  if (seen.version != status_->version || (seen.size != kEndless && seen.size != status_->size))
    fail("{} changed while it was being read. Run again once nothing is writing it.", name_);
}

bool RemoteObject::is_confirmed() const {
  const std::lock_guard lock(mutex_);
  return status_.has_value();
}

FileStatus RemoteObject::status() const {
  const std::lock_guard lock(mutex_);
  return status_.value();
}

Download::Download(Connections& connections, RemoteObject& object, int64_t begin, int64_t end,
                   size_t capacity)
    : object_(object),
      exchange_(
          connections, "read " + object.name(), [this] { return request(); }, capacity),
      position_(begin),
      end_(end) {
  send();
}

Request Download::request() const {
  return object_.url().is_hdfs() ? hdfs_request(object_.url(), asked_from_, end_)
                                 : request_for(object_.url());
}

void Download::send() {
  transfer_ = nullptr;
  asked_from_ = position_;
  if (object_.url().is_hdfs()) return exchange_.send();
  if (end_ != kEndless) return exchange_.send(fmt::format("{}-{}", position_, end_ - 1));
  exchange_.send(position_ == 0 ? "" : fmt::format("{}-", position_));
}

void Download::open() {
  if (transfer_ != nullptr) return;
  if (object_.url().is_hdfs()) {
    if (!object_.is_confirmed()) object_.confirm(hdfs_status(object_.url(), object_.name()));
    size_ = object_.status().size;
    transfer_ = &exchange_.answer();
    return;
  }
  Transfer& transfer = exchange_.answer();
  if (transfer.led_to_a_folder() && transfer.header("content-type").starts_with("text/html"))
    exchange_.fail_because("it is a folder. To read its files, add /*");
  const std::string range = transfer.header("content-range");
  ignores_ranges_ = transfer.status() == 200;
  unwanted_ = ignores_ranges_ ? position_ : 0;
  if (ignores_ranges_) {
    size_ = number_after(transfer.header("content-length"), "");
  } else if (transfer.status() == 416) {
    // Ranges only start at 0 or within a known size, so a refused range means that the file is empty or has
    // shrunk.
    size_ = 0;
  } else if (size_ = number_after(range, "/"); number_after(range, " ") != position_ || size_ == kEndless) {
    exchange_.fail_because("the server did not send the part that was asked for");
  }
  std::string tag;
  for (const char* name : {kLinkedTag, "etag", "last-modified"})
    tag = tag.empty() ? transfer.header(name) : tag;
  object_.confirm({size_, version_of(size_, tag)});
  size_ = object_.status().size;
  transfer_ = &transfer;
}

std::string_view Download::peek() {
  for (;;) {
    open();
    if (position_ >= end()) return {};
    const std::string_view part = transfer_->peek();
    if (!part.empty()) {
      if (unwanted_ == 0) return part.substr(0, end() - position_);
      const int64_t dropped = std::min(unwanted_, std::ssize(part));
      transfer_->consume(dropped);
      unwanted_ -= dropped;
      continue;
    }
    const auto& failure = transfer_->failure();
    if (!failure && size_ == kEndless) {
      object_.confirm({position_ - unwanted_, object_.status().version});
      size_ = position_ - unwanted_;
      return {};
    }
    if (object_.status() == FileStatus{kEndless, ""})
      exchange_.fail_because("it broke off, and the server gives no size or version by which to carry on");
    // A server may send less than was asked for, and say so.
    if (failure || position_ == asked_from_ || ignores_ranges_)
      exchange_.back_off(failure ? failure->reason : "the answer stopped short");
    send();
  }
}

void Download::consume(size_t count) {
  transfer_->consume(count);
  position_ += static_cast<int64_t>(count);
  exchange_.note_progress();
}

}  // namespace headrace::remote
