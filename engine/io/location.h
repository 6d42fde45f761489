#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// Whether a path is a URL, such as https://, s3:// or gs://. The functions of io/ that read take either kind.
bool is_remote(std::string_view path);

// Throws Error, with the remedy, unless it is a kind of URL that can be read.
void check_url(std::string_view url);

// `name` as seen from `directory`, which may be a URL too. URLs and absolute paths stand as they are.
std::string resolve_path(const std::filesystem::path& directory, std::string_view name);

// `text` with the user, password and query of each URL in it hidden: fit for a message or a saved file.
// Paths that come from a listing or a parameter are hidden already, and can still be opened.
std::string without_credentials(std::string_view text);

struct FileStatus {
  int64_t size = 0;
  std::string version;  // the modification time or ETag; empty if a server gives neither

  bool operator==(const FileStatus&) const = default;
};

// A remote file's status in 16 bytes, for lists of millions. Its version is already a hash.
struct PackedStatus {
  PackedStatus() = default;
  explicit PackedStatus(const FileStatus& status);
  FileStatus unpacked() const;

  int64_t size = -1;
  uint64_t version = 0;  // 0 for none
};

// Uses the result of an earlier remote listing if there is one. Throws Error, naming the file.
FileStatus file_status(const std::string& path);
// How many bytes reading the file gives. For Google's storage that can differ from the listed size, because
// it decompresses as it sends.
int64_t readable_size(const std::string& path);
// As file_status(), for many files. Remote ones are requested in parallel. A missing file has a size of -1.
std::vector<FileStatus> file_statuses(const std::vector<std::string>& paths);
// What the listing that named a remote file said of it, if one has.
std::optional<FileStatus> listed_status(std::string_view path);

struct OpenedFile {
  uint64_t path_hash;
  FileStatus status;
};
uint64_t hash_of_path(std::string_view path);
// The last few dozen remote files that were opened or asked after, as their servers described them.
std::vector<OpenedFile> lately_opened_files();

// Clears the remembered statuses of remote files. Each new check of a pipeline should call it.
void forget_file_statuses();

}  // namespace headrace
