#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/descriptor.h"

namespace headrace::cache {

// How every cache file begins, whatever its version.
inline constexpr std::string_view kMagic = "Headrace cache\n";

// The path of the finished cache with this key. A key is 32 hexadecimal digits.
std::filesystem::path path_of(const std::filesystem::path& folder, const std::string& key);

// A cache file that is being written. Its writer holds a kernel lock on it, so an unlocked draft is known to
// be left over from a killed process, and no lock file is needed.
class Draft {
 public:
  // Returns null if another writer, in any process, has this key. Creates the folder. Throws Error.
  static std::unique_ptr<Draft> begin(const std::filesystem::path& folder, const std::string& key);

  Draft(std::filesystem::path path, int descriptor) : path_(std::move(path)), file_(descriptor) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();  // removes it, unless it was published

  void append(std::string_view bytes) { write_all(file_, bytes, path_); }
  // Makes the file visible to readers atomically, replacing any other with its key.
  void publish();

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
};

// A file that Headrace wrote, going by its name and its first bytes.
struct Entry {
  enum class State { Complete, BeingWritten, Abandoned };

  std::filesystem::path path;
  std::string key;
  State state = State::Complete;
  FileStatus status;
};

// Returns the entries sorted by name. Throws Error if the folder cannot be listed.
std::vector<Entry> entries_in(const std::filesystem::path& folder);
// Returns false, and removes nothing, if the entry is being written. Throws Error.
bool remove_entry(const Entry& entry);
// Removes abandoned drafts, if it can.
void sweep(const std::filesystem::path& folder);

}  // namespace headrace::cache
