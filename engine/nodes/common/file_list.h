#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "core/data/bytes.h"
#include "core/data/origins.h"
#include "io/location.h"
#include "pipeline/setup.h"

namespace headrace {

// Many paths, packed into a few buffers that elements share, so that a million of them take little more than
// their text. It also names its files in errors.
class FileList : public RecordNames {
 public:
  // Relative names start from `directory`.
  explicit FileList(const std::filesystem::path& directory);

  void add(std::string_view name);
  int64_t size() const { return std::ssize(entries_); }

  // These last as long as the list.
  BytesView field(int64_t file) const;     // the name as it was added
  BytesView contents(int64_t file) const;  // deferred
  std::string name(int64_t file) const override { return std::string(path(file)); }

  // What a remote listing said of the file, if one had when it was added.
  std::optional<FileStatus> listed(int64_t file) const;
  // The remote files of which no listing has told, so that each one's size and time cost a request.
  int64_t unlisted() const { return unlisted_; }

 private:
  struct Entry {
    uint32_t page;
    uint32_t begin;
    uint16_t path_size;
    uint16_t name_size;  // the name is the end of the path
  };

  std::string_view path(int64_t file) const;

  std::string prefix_;
  std::vector<BufferPtr> pages_;
  size_t page_used_ = 0;
  std::vector<Entry> entries_;
  std::vector<PackedStatus> listed_;  // by file, as far as the last that was listed
  int64_t unlisted_ = 0;
  MemoryCharge charge_;
};

// The files that a node names, as they were when this was first asked.
std::shared_ptr<const FileList> source_files(const NodeSetup& node);

// Saves source_files() from listing a server again.
void remember_remote_files(const NodeSetup& node, const std::vector<NamedFile>& files);

// Every rank would otherwise ask after all the ranks' files.
inline constexpr int64_t kMostFilesAsked = 64;
enum class Unlisted { AskAfterAll, AskIfFew };

// Calls `visit` for each file that a node names, in order: those that image_folder or list_files found, or
// those of any Files parameter. The name is relative to the pipeline file where it was written so, and holds
// no credentials. A file that is gone has a size of -1, and one that was not asked after has no status.
// Nothing is visited for parameters that wait for an item.
void for_each_source_file(
    const NodeSetup& node, Unlisted unlisted,
    const std::function<void(std::string_view name, const std::optional<FileStatus>& status)>& visit);

// A run finds that a remote file is missing only when it gets there. This asks now, and throws a data Error.
void confirm_remote_files(const NodeSetup& node);

}  // namespace headrace
