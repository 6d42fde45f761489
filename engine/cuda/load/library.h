#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace headrace::cuda {

// One of NVIDIA's shared libraries. It stays loaded for as long as the process lives.
class Library {
 public:
  // Converts to a pointer to a function of any type.
  struct Symbol {
    void* address;

    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  static std::optional<Library> open(const std::string& path);

  // Loads another from the same folder, if it is there, so that this one finds it by its name alone.
  void open_sibling(const std::string& name) const;

  // Throws Error if the library lacks it.
  Symbol operator[](const char* name) const;

 private:
  Library(void* handle, std::string path) : handle_(handle), path_(std::move(path)) {}

  void* handle_;
  std::string path_;
};

// The paths worth trying for the driver, best first.
std::vector<std::string> driver_candidates();

// The same for `name` ("nvrtc" or "nvjpeg") of CUDA 12 up to `newest_major`. They are looked for in
// HEADRACE_CUDA_PATH, among the system's libraries, in a toolkit, in NVIDIA's packages for the Python
// environment in use, and last in what the build fetched.
std::vector<std::string> toolkit_candidates(const std::string& name, int newest_major);

// Adds the program's sys.path to the search. The environment does not reveal it when a venv is not activated.
void search_python_packages(std::vector<std::filesystem::path> folders);

// $XDG_CACHE_HOME/headrace. Empty if there is no home.
std::filesystem::path cache_folder();

}  // namespace headrace::cuda
