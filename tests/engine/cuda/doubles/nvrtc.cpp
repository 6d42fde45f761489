#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "tests/engine/cuda/doubles/model.h"

using namespace headrace::testing::cuda_double;

// Its "cubin" is the source, which the stand-in for the driver compiles for the host.
struct _nvrtcProgram {
  std::string text;
};

namespace {

constexpr std::array kArchitectures{75, 80, 86, 89, 90};

}  // namespace

extern "C" {

// No real one has this version, so nothing that it compiles is mistaken for a cubin in the cache.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 999;
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult /*result*/) { return "the stand-in failed"; }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int /*headers*/, const char* const* /*texts*/, const char* const* /*names*/) {
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  constexpr std::string_view kTarget = "--gpu-architecture=sm_";
  for (const std::string_view option : std::vector(options, options + count)) {
    if (option.starts_with(kTarget))
      program->text.insert(0, cubin_heading(std::stoi(std::string(option.substr(kTarget.size())))));
  }
  ++Call()->record.compilations;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  *size = program->text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::memcpy(cubin, program->text.c_str(), program->text.size() + 1);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, size_t* /*size*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* /*log*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram /*program*/, size_t* /*size*/) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetPTX(nvrtcProgram /*program*/, char* /*ptx*/) { return NVRTC_ERROR_INVALID_PROGRAM; }

}  // extern "C"
