#include "cuda/load/compiler.h"

#include <nvrtc.h>

#include <algorithm>
#include <array>

#include "core/data/digest.h"
#include "core/error.h"
#include "core/text.h"
#include "cuda/load/library.h"
#include "io/file.h"

namespace headrace::cuda {
namespace {

constexpr std::array kOptions{"--std=c++17", "--fmad=false", "--device-as-default-execution-space"};

// A cached file's first line, which holds a checksum of the rest because the driver does not validate code.
std::string heading_for(std::string_view code) {
  return fmt::format("headrace kernels 1 {}\n", long_hash_of(code));
}

std::optional<std::string> read_cached(const std::filesystem::path& path) {
  try {
    const Bytes file = read_file(path.string());
    const std::string_view code = file.view().substr(file.view().find('\n') + 1);
    if (file.view().starts_with(heading_for(code))) return std::string(code);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has not been compiled yet
  }
  return std::nullopt;
}

}  // namespace

struct Compiler::Nvrtc {
  Library library;
  decltype(&nvrtcVersion) version = library["nvrtcVersion"];
  decltype(&nvrtcGetErrorString) error_string = library["nvrtcGetErrorString"];
  decltype(&nvrtcGetNumSupportedArchs) count_architectures = library["nvrtcGetNumSupportedArchs"];
  decltype(&nvrtcGetSupportedArchs) list_architectures = library["nvrtcGetSupportedArchs"];
  decltype(&nvrtcCreateProgram) create = library["nvrtcCreateProgram"];
  decltype(&nvrtcDestroyProgram) destroy = library["nvrtcDestroyProgram"];
  decltype(&nvrtcCompileProgram) compile = library["nvrtcCompileProgram"];
  decltype(&nvrtcGetProgramLogSize) log_size = library["nvrtcGetProgramLogSize"];
  decltype(&nvrtcGetProgramLog) log = library["nvrtcGetProgramLog"];
  decltype(&nvrtcGetCUBINSize) cubin_size = library["nvrtcGetCUBINSize"];
  decltype(&nvrtcGetCUBIN) cubin = library["nvrtcGetCUBIN"];
  decltype(&nvrtcGetPTXSize) ptx_size = library["nvrtcGetPTXSize"];
  decltype(&nvrtcGetPTX) ptx = library["nvrtcGetPTX"];

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) fail("NVRTC failed: {}.", error_string(result));
  }

  // The newest architecture that it knows, up to `wanted`; 0 if all are newer.
  int nearest_architecture(int wanted) const {
    int count = 0;
    check(count_architectures(&count));
    std::vector<int> known(count);
    check(list_architectures(known.data()));
    const auto newer = std::upper_bound(known.begin(), known.end(), wanted);
    return newer == known.begin() ? 0 : newer[-1];
  }

  std::string output(nvrtcProgram program, decltype(log_size) get_size, decltype(log) get) const {
    size_t size = 0;
    check(get_size(program, &size));
    std::string text(size, '\0');
    check(get(program, text.data()));
    return text;
  }
};

Compiler Compiler::find(int architecture, int driver_major) {
  std::optional<Compiler> too_new;
  for (const std::string& path : toolkit_candidates("nvrtc", driver_major)) {
    const auto library = Library::open(path);
    if (!library) continue;
    const Compiler compiler(std::make_shared<const Nvrtc>(Nvrtc{*library}));
    // NVRTC 13 asks the system's loader for this, which does not look in a pip package or a toolkit.
    library->open_sibling("libnvrtc-builtins.so." + compiler.version());
    if (compiler.nvrtc_->nearest_architecture(architecture) > 0) return compiler;
    too_new = compiler;
  }
  if (too_new) {
    fail(
        "NVRTC {} no longer compiles for this GPU (sm_{}). Install CUDA 12's, with `pip install "
        "nvidia-cuda-nvrtc-cu12`.",
        too_new->version(), architecture);
  }
  fail(
      "NVRTC, which compiles functions for the GPU, was not found for CUDA {}. Install it with `pip install "
      "nvidia-cuda-nvrtc{}`, or set HEADRACE_CUDA_PATH to the folder that holds libnvrtc.so.",
      driver_major, driver_major == 12 ? "-cu12" : "");
}

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  nvrtc_->check(nvrtc_->version(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

std::string Compiler::compile(const std::string& source, int architecture) const {
  const Nvrtc& nvrtc = *nvrtc_;
  const int nearest = nvrtc.nearest_architecture(architecture);
  const bool exact = nearest == architecture;
  const std::string target = fmt::format("--gpu-architecture={}_{}", exact ? "sm" : "compute", nearest);
  std::vector<const char*> options(kOptions.begin(), kOptions.end());
  options.push_back(target.c_str());

  nvrtcProgram program = nullptr;
  nvrtc.check(nvrtc.create(&program, source.c_str(), "headrace.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> destroyer(&program, nvrtc.destroy);
  const nvrtcResult result = nvrtc.compile(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    fail("NVRTC {} cannot compile the kernels ({}). Use device: cpu for this node.\n{}", version(),
         nvrtc.error_string(result), nvrtc.output(program, nvrtc.log_size, nvrtc.log).c_str());
  }
  return exact ? nvrtc.output(program, nvrtc.cubin_size, nvrtc.cubin)
               : nvrtc.output(program, nvrtc.ptx_size, nvrtc.ptx);
}

std::string Compiler::compile_cached(const std::string& source, int architecture,
                                     const std::filesystem::path& folder) const {
  if (folder.empty()) return compile(source, architecture);
  const std::string options = join(std::vector<std::string>(kOptions.begin(), kOptions.end()), " ");
  const auto path = folder / fmt::format("{}-sm_{}-nvrtc{}", long_hash_of(options + '\n' + source),
                                         architecture, version());
  if (auto code = read_cached(path)) return std::move(*code);

  std::string code = compile(source, architecture);
  try {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    write_file_atomically(path, heading_for(code) + code, Durability::Unsynced);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run compiles it again
  }
  return code;
}

}  // namespace headrace::cuda
