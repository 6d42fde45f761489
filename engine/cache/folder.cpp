#include "cache/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/error.h"
#include "core/work.h"
#include "io/listing.h"

namespace headrace::cache {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyDigits = 32;
constexpr std::string_view kComplete = ".hrcache";
constexpr std::string_view kDraft = ".hrdraft";

// Whether `path` still names the open file, which another process may have renamed or removed.
bool names(const fs::path& path, const FileDescriptor& file) {
  struct stat named {};
  struct stat opened {};
  return lstat(path.c_str(), &named) == 0 && fstat(file.number(), &opened) == 0 && S_ISREG(opened.st_mode) &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// On a file system without locks this always succeeds, and the last writer to finish wins.
bool lock(const FileDescriptor& file, int kind) {
  return flock(file.number(), kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

int open_existing(const fs::path& path, int access) {
  return open(path.c_str(), access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool is_ours(const fs::path& path, const FileDescriptor& file) {
  if (!names(path, file)) return false;
  std::string head(kMagic.size(), '\0');
  const ssize_t got = pread(file.number(), head.data(), head.size(), 0);
  return got >= 0 && kMagic.starts_with(head.substr(0, got));  // a crash may have left only part of it
}

// Returns false if the draft's writer is still running.
bool remove_draft(const fs::path& path) {
  const FileDescriptor file(open_existing(path, O_RDWR));
  if (file.number() < 0 && errno == ENOENT) return true;
  if (file.number() < 0) fail_with_errno("remove", path);
  if (!lock(file, LOCK_EX)) return false;
  if (names(path, file) && unlink(path.c_str()) != 0) fail_with_errno("remove", path);
  return true;
}

std::vector<Entry> entries_ending(const fs::path& folder, std::initializer_list<std::string_view> endings) {
  const WorkScope unwitnessed({current_work().control, current_work().memory});
  std::vector<Entry> entries;
  for (const std::string& name : list_folder(folder).files) {
    if (name.find_first_not_of("0123456789abcdef") != kKeyDigits ||
        std::find(endings.begin(), endings.end(), name.substr(kKeyDigits)) == endings.end())
      continue;
    Entry entry{.path = folder / name, .key = name.substr(0, kKeyDigits)};
    const FileDescriptor file(open_existing(entry.path, O_RDONLY));
    if (!is_ours(entry.path, file)) continue;
    if (name.ends_with(kDraft))
      entry.state = lock(file, LOCK_SH) ? Entry::State::Abandoned : Entry::State::BeingWritten;
    entry.status = local_status(entry.path);
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

fs::path path_of(const fs::path& folder, const std::string& key) {
  return folder / (key + std::string(kComplete));
}

std::unique_ptr<Draft> Draft::begin(const fs::path& folder, const std::string& key) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}.", folder.string(), error.message());
  const fs::path path = path_of(folder, key).replace_extension(kDraft);
  // A new draft looks abandoned until it is locked, so another process may remove it first.
  for (int attempt = 0; attempt < 5; ++attempt) {
    if (!remove_draft(path)) return nullptr;
    const int number = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (number < 0 && errno != EEXIST) fail_with_errno("write", path);
    auto draft = std::make_unique<Draft>(path, number);
    if (number >= 0 && lock(draft->file_, LOCK_EX) && names(path, draft->file_)) return draft;
  }
  return nullptr;
}

Draft::~Draft() {
  if (names(path_, file_)) unlink(path_.c_str());
}

// No fsync is needed, because the checksums detect what a power cut corrupts.
void Draft::publish() {
  if (!names(path_, file_)) fail("{} was removed while it was being written.", path_.string());
  const fs::path complete = fs::path(path_).replace_extension(kComplete);
  if (rename(path_.c_str(), complete.c_str()) != 0) fail_with_errno("write", complete);
}

std::vector<Entry> entries_in(const fs::path& folder) { return entries_ending(folder, {kComplete, kDraft}); }

bool remove_entry(const Entry& entry) {
  if (entry.state != Entry::State::Complete) return remove_draft(entry.path);
  if (unlink(entry.path.c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", entry.path);
  return true;
}

void sweep(const fs::path& folder) {
  try {
    for (const Entry& draft : entries_ending(folder, {kDraft})) remove_entry(draft);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the folder is new, or only for reading
  }
}

}  // namespace headrace::cache
