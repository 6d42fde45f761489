#pragma once

#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "io/access_observer.h"

namespace headrace::cache {

// A hash of a file's path, size and version.
uint64_t mark_of(const std::string& path, const FileStatus& status);

// Logs each file and listing that a pass reads, once. It forwards every access to the observer that was
// current when it was constructed.
class AccessLog : public AccessObserver {
 public:
  // `keyed` holds the sorted marks of files that need not be logged, because the cache's key already covers
  // them. It may be null.
  explicit AccessLog(std::shared_ptr<const std::vector<uint64_t>> keyed = {});

  void saw_file(const std::string& path, const FileStatus& status) override;
  void saw_listing(const Listing& listing, uint64_t answer) override;
  bool allows_network() const override { return outer_ == nullptr || outer_->allows_network(); }

  std::string readings() const;
  // A file whose server gave no version, so that a change to it cannot be detected. Empty if there is none.
  std::string unversioned_file() const;

 private:
  void note(const std::string& reading);

  AccessObserver* outer_;
  std::shared_ptr<const std::vector<uint64_t>> keyed_;
  mutable std::mutex mutex_;
  std::unordered_set<uint64_t> noted_;
  std::string readings_;
  std::string unversioned_;
};

// Whether every logged access would give the same result now. Throws Damaged, or Error if a server cannot be
// reached.
bool still_hold(std::string_view readings);
// Reports the logged accesses to the calling thread's observer. A cache that replays must do this, because a
// cache downstream depends on the same files.
void retell(std::string_view readings);

}  // namespace headrace::cache
