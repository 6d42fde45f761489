#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/descriptor.h"

namespace headrace::cache {

// How every cache file begins, whatever its version.
inline constexpr std::string_view kMagic = "Headrace cache\n";

// Where the cache with this key lies, once complete. A key is 32 hexadecimal digits.
std::filesystem::path path_of(const std::filesystem::path& folder, const std::string& key);

// A cache file while it is written. The kernel's lock on it tells others that its writer lives, so one that a
// killed process left is known for debris, and there is no lock file.
class Draft {
 public:
  // Null if another, in any process, is writing this key. Makes the folder. Throws Error.
  static std::unique_ptr<Draft> begin(const std::filesystem::path& folder, const std::string& key);

  Draft(std::filesystem::path path, int descriptor) : path_(std::move(path)), file_(descriptor) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();  // removes it, unless it was published

  void append(std::string_view bytes) { write_all(file_, bytes, path_); }
  // Readers now find all of it, in place of any other with its key.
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

// By name. Throws Error if the folder cannot be listed.
std::vector<Entry> entries_in(const std::filesystem::path& folder);
// False for one that is being written, which is left. Throws Error.
bool remove_entry(const Entry& entry);
// Removes abandoned drafts, if it can.
void sweep(const std::filesystem::path& folder);

}  // namespace headrace::cache
