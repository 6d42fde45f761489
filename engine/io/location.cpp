#include "io/location.h"

#include <algorithm>

#include "io/descriptor.h"

namespace headrace {

bool is_remote(std::string_view path) {
  const size_t end = path.find("://");
  return end != std::string_view::npos && end > 0 &&
         std::all_of(path.begin(), path.begin() + end,
                     [](unsigned char letter) { return std::isalnum(letter); });
}

std::string resolve_path(const std::filesystem::path& directory, std::string_view name) {
  return is_remote(name) ? std::string(name) : (directory / name).string();
}

std::string without_credentials(std::string_view text) { return std::string(text); }

FileStatus file_status(const std::string& path) { return local_status(path); }

}  // namespace headrace
