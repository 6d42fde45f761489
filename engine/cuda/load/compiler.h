#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace headrace::cuda {

// NVRTC, loaded at run time. It needs no GPU and no driver. Thread-safe.
// An architecture is written as a number: 90 for sm_90.
class Compiler {
 public:
  // The first installed one whose code runs on that architecture, under a driver for that version of CUDA.
  // Throws Error, which says what to install.
  static Compiler find(int architecture, int driver_major = 13);

  // "13.0"
  std::string version() const;

  // A cubin; or, for a GPU that is newer than this compiler, PTX that its driver finishes. Multiplications
  // and additions are not contracted, and functions are __device__ unless marked otherwise. Throws Error with
  // the compiler's log.
  std::string compile(const std::string& source, int architecture) const;

  // The same, kept in `folder` by source, architecture and compiler. A folder that cannot be written, or a
  // damaged file in it, costs only time.
  std::string compile_cached(const std::string& source, int architecture,
                             const std::filesystem::path& folder) const;

 private:
  struct Nvrtc;

  explicit Compiler(std::shared_ptr<const Nvrtc> nvrtc) : nvrtc_(std::move(nvrtc)) {}

  std::shared_ptr<const Nvrtc> nvrtc_;
};

}  // namespace headrace::cuda
