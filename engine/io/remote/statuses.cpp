#include "io/remote/statuses.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <deque>
#include <mutex>
#include <unordered_map>

namespace headrace {
namespace {

constexpr size_t kMostOpenedKept = 64;

// It is keyed by a hash of the path, so that a million objects take 50 MB however long their names are.
struct StatusCache {
  struct Known {
    PackedStatus status;
    bool is_listed;
  };

  std::mutex mutex;
  std::unordered_map<uint64_t, Known> by_path;
  std::deque<OpenedFile> opened;
};

StatusCache& statuses() {
  static StatusCache instance;
  return instance;
}

}  // namespace

PackedStatus::PackedStatus(const FileStatus& status)
    : size(status.size), version(std::strtoull(status.version.c_str(), nullptr, 16)) {}

FileStatus PackedStatus::unpacked() const {
  return {size, version == 0 ? "" : fmt::format("{:016x}", version)};
}

uint64_t hash_of_path(std::string_view path) { return XXH3_64bits(path.data(), path.size()); }

std::vector<OpenedFile> lately_opened_files() {
  const std::lock_guard lock(statuses().mutex);
  return {statuses().opened.begin(), statuses().opened.end()};
}

std::optional<FileStatus> remote::remembered_status(std::string_view path, bool only_if_listed) {
  const std::lock_guard lock(statuses().mutex);
  const auto found = statuses().by_path.find(hash_of_path(path));
  if (found == statuses().by_path.end() || (only_if_listed && !found->second.is_listed)) return std::nullopt;
  return found->second.status.unpacked();
}

void remote::remember_status(std::string_view path, const FileStatus& status, bool is_listed) {
  const std::lock_guard lock(statuses().mutex);
  statuses().by_path[hash_of_path(path)] = {PackedStatus(status), is_listed};
}

void remote::note_opened(std::string_view path, const FileStatus& status) {
  const uint64_t hash = hash_of_path(path);
  const std::lock_guard lock(statuses().mutex);
  std::deque<OpenedFile>& opened = statuses().opened;
  std::erase_if(opened, [&](const OpenedFile& file) { return file.path_hash == hash; });
  opened.push_back({hash, status});
  if (opened.size() > kMostOpenedKept) opened.pop_front();
}

void remote::forget_statuses() {
  const std::lock_guard lock(statuses().mutex);
  statuses().by_path.clear();
  statuses().opened.clear();
}

}  // namespace headrace
