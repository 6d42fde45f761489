#include "cuda/load/driver.h"

#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"

namespace headrace::cuda {
namespace {

constexpr int kOldestDriver = 12000;
constexpr int kOldestArchitecture = 50;

[[noreturn]] void fail_without_driver() {
  fail(
      "no NVIDIA driver was found (libcuda.so.1). Install one, version 525 or later; a container also needs "
      "to be started with its GPUs, as by `docker run --gpus all`.");
}

Library open_driver() {
  for (const std::string& path : driver_candidates()) {
    if (auto library = Library::open(path)) return *library;
  }
  fail_without_driver();
}

// The version is checked first, because an old driver may lack the other functions.
int checked_version(const Library& library) {
  const decltype(&cuDriverGetVersion) get_version = library["cuDriverGetVersion"];
  int version = 0;
  if (get_version(&version) != CUDA_SUCCESS) fail_without_driver();  // the toolkit's stub, made for linking
  if (version < kOldestDriver) {
    fail(
        "the NVIDIA driver is too old: it runs CUDA {}.{}, and Headrace needs 12.0. Update it to version 525 "
        "or later.",
        version / 1000, version % 1000 / 10);
  }
  return version;
}

int count_gpus(const Driver& driver) {
  int count = 0;
  CUresult result = driver.init(0);
  if (result == CUDA_SUCCESS) result = driver.count_devices(&count);
  if (result == CUDA_ERROR_STUB_LIBRARY) fail_without_driver();
  if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
    fail("the NVIDIA driver's library and its kernel module differ in version, as after an update. Reboot.");
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE)
    fail("the NVIDIA driver does not start: {}. See what nvidia-smi says.", driver.describe(result));
  if (count > 0) return count;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    fail("the NVIDIA driver sees no GPU, with CUDA_VISIBLE_DEVICES set to \"{}\". Correct or unset it.",
         visible);
  fail("the NVIDIA driver sees no GPU. See what nvidia-smi says.");
}

std::atomic<int> chosen_ordinal = -1;

int ordinal_for_rank(int gpus) {
  if (const int chosen = chosen_ordinal; chosen >= 0 && chosen < gpus) return chosen;
  // A launcher may show each rank only its own GPU.
  if (gpus == 1) return 0;
  for (const char* variable :
       {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const std::string_view text = value;
    int rank = -1;
    const auto parsed = std::from_chars(text.begin(), text.end(), rank);
    if (parsed.ptr == text.end() && rank >= 0 && rank < gpus) return rank;
    fail("{} is {}, but this process sees {}. Set it to a number from 0 to {}, or start fewer ranks here.",
         variable, text, count_of(gpus, "GPU"), gpus - 1);
  }
  return 0;
}

}  // namespace

std::string Driver::describe(CUresult result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(result, &name) != CUDA_SUCCESS || error_string(result, &text) != CUDA_SUCCESS)
    return fmt::format("error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

void Driver::check(CUresult result, std::string_view action) const {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    fail(
        "the GPU is out of memory, and cannot {}. Stop other programs that use it (nvidia-smi lists them), "
        "or "
        "use device: cpu.",
        action);
  }
  fail("the GPU cannot {}: {}. See what nvidia-smi says, or use device: cpu.", action, describe(result));
}

void choose_gpu(std::optional<int> ordinal) { chosen_ordinal = ordinal.value_or(-1); }

GpuInfo find_gpu() {
  const Library library = open_driver();
  const int version = checked_version(library);
  GpuInfo gpu{.driver = {library}, .driver_major = version / 1000};
  const Driver& driver = gpu.driver;
  gpu.ordinal = ordinal_for_rank(count_gpus(driver));

  const auto ask = [&](CUresult result) { driver.check(result, "describe itself"); };
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  ask(driver.device(&gpu.device, gpu.ordinal));
  ask(driver.device_name(name.data(), name.size() - 1, gpu.device));
  ask(driver.device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.device));
  ask(driver.device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.device));
  gpu.name = name.data();
  gpu.architecture = 10 * major + minor;
  if (gpu.architecture < kOldestArchitecture) {
    fail(
        "the {} is not supported: its compute capability is {}.{}, and CUDA 12 needs 5.0. Choose another GPU "
        "with CUDA_VISIBLE_DEVICES.",
        gpu.name, major, minor);
  }
  return gpu;
}

}  // namespace headrace::cuda
