#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace headrace {

inline constexpr size_t kMaxListedFiles = 50'000'000;

// Appends a name. Throws Error if the list would pass its limit.
void add_listed(std::vector<std::string>& names, std::string name);

struct FolderContents {
  std::vector<std::string> files;
  std::vector<std::string> folders;
};

// The names in a folder, sorted by their bytes. Links count as what they point to, a broken one as a file.
FolderContents list_folder(const std::filesystem::path& folder);

// The visible files at any depth, relative to the folder: its own in sorted order, then each sub-folder's.
std::vector<std::string> list_files_under(const std::filesystem::path& folder);
// As list_files_under(), for several folders whose files are given to `take` in turn. Remote folders are
// listed in parallel.
void list_files_under_each(
    const std::vector<std::string>& folders,
    const std::function<void(size_t index, const std::vector<std::string>& files)>& take);

// The files that a path, a glob (`*`, `?`, `[a-z]`, `**`) or a brace range (`{000..127}`, `{a,b}`) names.
// A relative pattern starts from `base`, and gives paths relative to it. Throws Error if there are none.
// URLs come back with their credentials hidden. One without wildcards is not looked for.
std::vector<std::string> expand_pattern(const std::string& pattern, const std::filesystem::path& base);

// Hides a URL's credentials so that it can be shown, and remembers them so that this process can still open
// it.
std::string with_credentials_hidden(const std::string& path);

}  // namespace headrace
