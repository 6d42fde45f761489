#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace headrace {

// Whether a path is a URL, such as https://, s3:// or gs://. The functions of io/ that read take either kind.
bool is_remote(std::string_view path);

// `name` as seen from `directory`. URLs and absolute paths stand as they are.
std::string resolve_path(const std::filesystem::path& directory, std::string_view name);

// `text` with the user, password and query of each URL in it hidden: fit for a message or a saved file.
// Paths that come from a listing or a parameter are hidden already, and can still be opened.
std::string without_credentials(std::string_view text);

struct FileStatus {
  int64_t size = 0;
  std::string version;  // the modification time or ETag; empty if a server gives neither

  bool operator==(const FileStatus&) const = default;
};

// What a remote listing has told is not asked again. Throws Error, naming the file.
FileStatus file_status(const std::string& path);

}  // namespace headrace
