#pragma once

#include <cuda.h>

#include "cuda/load/library.h"

namespace headrace::cuda {

// The calls that we make to NVIDIA's driver. Symbols are spelt out, as newer headers rename some of them to
// versions that CUDA 12.0's driver lacks.
struct Driver {
  Library library;
  decltype(&cuGetErrorName) error_name = library["cuGetErrorName"];
  decltype(&cuGetErrorString) error_string = library["cuGetErrorString"];
  decltype(&cuInit) init = library["cuInit"];
  decltype(&cuDeviceGetCount) count_devices = library["cuDeviceGetCount"];
  decltype(&cuDeviceGet) device = library["cuDeviceGet"];
  decltype(&cuDeviceGetName) device_name = library["cuDeviceGetName"];
  decltype(&cuDeviceGetAttribute) device_attribute = library["cuDeviceGetAttribute"];
  decltype(&cuDevicePrimaryCtxRetain) retain_context = library["cuDevicePrimaryCtxRetain"];
  decltype(&cuCtxPushCurrent) push_context = library["cuCtxPushCurrent_v2"];
  decltype(&cuCtxPopCurrent) pop_context = library["cuCtxPopCurrent_v2"];
  decltype(&cuCtxSynchronize) wait_for_context = library["cuCtxSynchronize"];
  decltype(&cuThreadExchangeStreamCaptureMode) swap_capture_mode =
      library["cuThreadExchangeStreamCaptureMode"];
  decltype(&cuMemGetInfo) memory_info = library["cuMemGetInfo_v2"];
  decltype(&cuMemAlloc) allocate = library["cuMemAlloc_v2"];
  decltype(&cuMemFree) free = library["cuMemFree_v2"];
  decltype(&cuMemHostAlloc) allocate_pinned = library["cuMemHostAlloc"];
  decltype(&cuMemFreeHost) free_pinned = library["cuMemFreeHost"];
  decltype(&cuMemcpyHtoDAsync) copy_to_device = library["cuMemcpyHtoDAsync_v2"];
  decltype(&cuMemcpyDtoHAsync) copy_to_host = library["cuMemcpyDtoHAsync_v2"];
  decltype(&cuMemcpyDtoDAsync) copy_on_device = library["cuMemcpyDtoDAsync_v2"];
  decltype(&cuStreamCreate) create_stream = library["cuStreamCreate"];
  decltype(&cuStreamDestroy) destroy_stream = library["cuStreamDestroy_v2"];
  decltype(&cuStreamWaitEvent) stream_wait = library["cuStreamWaitEvent"];
  decltype(&cuEventCreate) create_event = library["cuEventCreate"];
  decltype(&cuEventDestroy) destroy_event = library["cuEventDestroy_v2"];
  decltype(&cuEventRecord) record_event = library["cuEventRecord"];
  decltype(&cuEventQuery) query_event = library["cuEventQuery"];
  decltype(&cuEventSynchronize) wait_for_event = library["cuEventSynchronize"];
  decltype(&cuEventElapsedTime) time_between = library["cuEventElapsedTime"];
  decltype(&cuModuleLoadData) load_module = library["cuModuleLoadData"];
  decltype(&cuModuleUnload) unload_module = library["cuModuleUnload"];
  decltype(&cuModuleGetFunction) find_function = library["cuModuleGetFunction"];
  decltype(&cuLaunchKernel) launch = library["cuLaunchKernel"];

  // "out of memory (CUDA_ERROR_OUT_OF_MEMORY)"
  std::string describe(CUresult result) const;
  // Throws Error unless it is success. `action` completes "the GPU cannot".
  void check(CUresult result, std::string_view action) const;
};

// The GPU that this process is to use.
struct GpuInfo {
  Driver driver;
  int driver_major = 0;  // of the newest CUDA that it runs
  int ordinal = 0;
  CUdevice device = 0;
  std::string name;
  int architecture = 0;  // 90 for sm_90
};

// Sets the GPU for runs that start from now on, to match the program's framework. Without a value, the
// launcher's local rank decides.
void choose_gpu(std::optional<int> ordinal);

// Describes the chosen GPU, without using any of its memory. Throws Error, which says what is missing.
GpuInfo find_gpu();

}  // namespace headrace::cuda
