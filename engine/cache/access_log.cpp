#include "cache/access_log.h"

#include <algorithm>

#include "cache/encoding.h"

namespace headrace::cache {
namespace {

constexpr uint64_t kFile = 0;  // a listing is stored as its Listing::Kind plus 1
constexpr size_t kFilesAtOnce = 1024;

// Paths are stored absolute, because the next run may start in another folder.
std::string whole_path(const std::string& path) {
  if (path.starts_with('/') || is_remote(path)) return path;
  std::error_code ignored;
  return std::filesystem::current_path(ignored) / path;
}

std::string reading_of(const std::string& path, const FileStatus& status) {
  std::string reading;
  put_number(reading, kFile);
  put_text(reading, whole_path(path));
  put_number(reading, status.size + 1);
  put_text(reading, status.version);
  return reading;
}

void tell(std::string_view readings, AccessObserver& witness) {
  for (Scanner in(readings); in.left() > 0;) {
    throw_if_cancelled();
    const int64_t kind = in.number_up_to(1 + static_cast<int>(Listing::Kind::Tree));
    const std::string path(in.text());
    if (kind == kFile) {
      witness.saw_file(path, {in.number_up_to(INT64_MAX) - 1, std::string(in.text())});
    } else {
      const Listing listing{static_cast<Listing::Kind>(kind - 1), path, std::string(in.text())};
      witness.saw_listing(listing, in.word());
    }
  }
}

// Repeats each logged access, to find out whether its result has changed.
class ChangeDetector : public AccessObserver {
 public:
  void saw_file(const std::string& path, const FileStatus& status) override {
    paths_.push_back(path);
    statuses_.push_back(status);
    if (paths_.size() == kFilesAtOnce) compare_files();
  }

  void saw_listing(const Listing& listing, uint64_t answer) override {
    same_ = same_ && answer_to(listing) == answer;
  }

  bool all_the_same() {
    compare_files();
    return same_;
  }

 private:
  void compare_files() {
    same_ = same_ && file_statuses(paths_) == statuses_;
    paths_.clear();
    statuses_.clear();
  }

  bool same_ = true;
  std::vector<std::string> paths_;
  std::vector<FileStatus> statuses_;
};

}  // namespace

uint64_t mark_of(const std::string& path, const FileStatus& status) {
  return checksum_of(reading_of(path, status));
}

AccessLog::AccessLog(std::shared_ptr<const std::vector<uint64_t>> keyed)
    : outer_(current_work().files), keyed_(std::move(keyed)) {}

void AccessLog::saw_file(const std::string& path, const FileStatus& status) {
  if (outer_ != nullptr) outer_->saw_file(path, status);
  if (status.size >= 0 && status.version.empty()) {
    const std::lock_guard lock(mutex_);
    unversioned_ = path;
  }
  note(reading_of(path, status));
}

void AccessLog::saw_listing(const Listing& listing, uint64_t answer) {
  if (outer_ != nullptr) outer_->saw_listing(listing, answer);
  std::string reading;
  put_number(reading, 1 + static_cast<int>(listing.kind));
  put_text(reading, whole_path(listing.folder));
  put_text(reading, listing.pattern);
  put_word(reading, answer);
  note(reading);
}

void AccessLog::note(const std::string& reading) {
  const uint64_t mark = checksum_of(reading);
  if (keyed_ && std::binary_search(keyed_->begin(), keyed_->end(), mark)) return;
  const std::lock_guard lock(mutex_);
  if (noted_.insert(mark).second) readings_ += reading;
}

std::string AccessLog::readings() const {
  const std::lock_guard lock(mutex_);
  return readings_;
}

std::string AccessLog::unversioned_file() const {
  const std::lock_guard lock(mutex_);
  return unversioned_;
}

bool still_hold(std::string_view readings) {
  ChangeDetector comparer;
  tell(readings, comparer);
  return comparer.all_the_same();
}

void retell(std::string_view readings) {
  if (AccessObserver* witness = current_work().files) tell(readings, *witness);
}

}  // namespace headrace::cache
