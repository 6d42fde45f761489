#pragma once

#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "io/witness.h"

namespace headrace::cache {

// Stands for a file as it was at one time.
uint64_t mark_of(const std::string& path, const FileStatus& status);

// Notes the files and listings that a pass reads, each once, and passes the news on to the witness that was
// in force where it was made.
class ReadingLog : public FileWitness {
 public:
  // `keyed` holds the sorted marks of files that need no note, as the cache's key has them. It may be null.
  explicit ReadingLog(std::shared_ptr<const std::vector<uint64_t>> keyed = {});

  void saw_file(const std::string& path, const FileStatus& status) override;
  void saw_listing(const Listing& listing, uint64_t answer) override;
  bool allows_network() const override { return outer_ == nullptr || outer_->allows_network(); }

  std::string readings() const;
  // A file whose server gave no version, so that a change to it could go unseen; else empty.
  std::string unversioned_file() const;

 private:
  void note(const std::string& reading);

  FileWitness* outer_;
  std::shared_ptr<const std::vector<uint64_t>> keyed_;
  mutable std::mutex mutex_;
  std::unordered_set<uint64_t> noted_;
  std::string readings_;
  std::string unversioned_;
};

// Whether all of a log's readings would come out the same now. Throws Damaged, or Error if a server
// cannot be asked.
bool still_hold(std::string_view readings);
// Tells the calling thread's witness of them, as a replay owes to any cache downstream.
void retell(std::string_view readings);

}  // namespace headrace::cache
