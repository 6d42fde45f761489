#include "cuda/load/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <sstream>

#include "core/error.h"

namespace headrace::cuda {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestMajor = 12;
constexpr int kNewestMajor = 13;

std::vector<fs::path> folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    // Relative folders are ignored, because they would load code from the current directory.
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

// Returns higher versions first. Wildcards in `folder` are taken literally.
std::vector<fs::path> matches(const fs::path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char letter : folder.string()) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  glob_t found{};
  glob((escaped + '/' + pattern).c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::reverse(paths.begin(), paths.end());
  return paths;
}

struct ProgramPackages {
  std::mutex mutex;
  std::vector<fs::path> folders;
} program_packages;

std::vector<fs::path> python_package_folders() {
  std::vector<fs::path> prefixes = folders_in("VIRTUAL_ENV");
  for (const fs::path& prefix : folders_in("CONDA_PREFIX")) prefixes.push_back(prefix);
  for (const fs::path& programs : folders_in("PATH")) {
    std::error_code unreadable;
    if (fs::exists(programs / "python3", unreadable)) prefixes.push_back(programs / "..");
  }
  for (const fs::path& home : folders_in("HOME")) prefixes.push_back(home / ".local");
  prefixes.emplace_back("/usr/local");

  std::unique_lock lock(program_packages.mutex);
  std::vector<fs::path> folders = program_packages.folders;
  lock.unlock();
  // The wheel's command line is PACKAGES/headrace/bin/headrace.
  std::error_code ignored;
  const fs::path beside =
      fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path().parent_path();
  if (beside.string().ends_with("-packages")) folders.push_back(beside);
  for (const fs::path& folder : folders_in("PYTHONPATH")) folders.push_back(folder);
  for (const fs::path& prefix : prefixes) {
    for (const fs::path& folder : matches(prefix, "lib/python3*/{site,dist}-packages"))
      folders.push_back(folder);
  }
  if (const fs::path cache = cache_folder(); !cache.empty()) folders.push_back(cache / "cuda-12.4");
  return folders;
}

}  // namespace

std::optional<Library> Library::open(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle != nullptr ? std::optional(Library(handle, path)) : std::nullopt;
}

void Library::open_sibling(const std::string& name) const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0)
    open(fs::path(loaded->l_name).replace_filename(name));
}

Library::Symbol Library::operator[](const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{} has no function {}. Install a newer one.", path_, name);
  return {address};
}

std::vector<std::string> driver_candidates() {
  std::vector<fs::path> folders = folders_in("HEADRACE_CUDA_PATH");
  // Containers and WSL mount the driver in folders that the system's loader may not have been told of.
  folders.insert(folders.end(), {"", "/usr/local/nvidia/lib64", "/usr/lib/wsl/lib"});
  std::vector<std::string> candidates;
  candidates.reserve(folders.size());
  for (const fs::path& folder : folders) candidates.push_back(folder / "libcuda.so.1");
  return candidates;
}

std::vector<std::string> toolkit_candidates(const std::string& name, int newest_major) {
  std::vector<fs::path> folders = folders_in("HEADRACE_CUDA_PATH");
  folders.emplace_back();  // the loader's own search, which starts with what PyTorch has already loaded
  const auto add = [&](const fs::path& parent, const std::string& pattern) {
    for (const fs::path& folder : matches(parent, pattern)) folders.push_back(folder);
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    for (const fs::path& toolkit : folders_in(variable)) add(toolkit, "lib{,64}");
  }
  add("/usr/local", "cuda{-*,}/lib64");
  add("/opt", "cuda/lib64");
  for (const fs::path& packages : python_package_folders())
    add(packages, fmt::format("nvidia/{{{0},cuda_{0},cu13}}/lib", name));

  std::vector<std::string> candidates;
  for (const fs::path& folder : folders) {
    for (int major = std::min(newest_major, kNewestMajor); major >= kOldestMajor; --major)
      candidates.push_back(folder / fmt::format("lib{}.so.{}", name, major));
  }
  return candidates;
}

void search_python_packages(std::vector<fs::path> folders) {
  std::erase_if(folders, [](const fs::path& folder) { return folder.is_relative(); });
  const std::lock_guard lock(program_packages.mutex);
  program_packages.folders = std::move(folders);
}

fs::path cache_folder() {
  if (const auto cache = folders_in("XDG_CACHE_HOME"); !cache.empty()) return cache.front() / "headrace";
  const auto home = folders_in("HOME");
  return home.empty() ? fs::path() : home.front() / ".cache/headrace";
}

}  // namespace headrace::cuda
