#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "core/origins.h"

namespace headrace {

// Many paths, packed into a few buffers that elements share, so that a million of them take little more than
// their text. It also names its files in errors.
class FileList : public RecordNames {
 public:
  // Relative names start from `directory`.
  explicit FileList(const std::filesystem::path& directory);

  void add(std::string_view name);
  int64_t size() const { return std::ssize(entries_); }

  Bytes field(int64_t file) const;     // the name as it was added
  Bytes contents(int64_t file) const;  // deferred
  std::string name(int64_t file) const override { return std::string(path(file).view()); }

 private:
  struct Entry {
    uint32_t page;
    uint32_t begin;
    uint16_t path_size;
    uint16_t name_size;  // the name is the end of the path
  };

  Bytes path(int64_t file) const;

  std::string prefix_;
  std::vector<BufferPtr> pages_;
  size_t page_used_ = 0;
  std::vector<Entry> entries_;
  MemoryCharge charge_;
};

}  // namespace headrace
