#include "python/launch.h"

#include <filesystem>
#include <mutex>

namespace headrace::python {
namespace {

std::mutex path_mutex;
std::vector<std::string> host_path;

}  // namespace

void share_module_path(std::vector<std::string> folders) {
  std::error_code ignored;
  for (std::string& folder : folders)
    folder = std::filesystem::absolute(folder.empty() ? "." : folder, ignored);
  const std::lock_guard lock(path_mutex);
  host_path = std::move(folders);
}

std::vector<std::string> shared_module_path() {
  const std::lock_guard lock(path_mutex);
  return host_path;
}

}  // namespace headrace::python
