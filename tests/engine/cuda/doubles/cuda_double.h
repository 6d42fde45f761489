#pragma once

#include <cuda.h>

#include <set>
#include <string>
#include <vector>

// A stand-in for NVIDIA's driver, NVRTC and nvJPEG, for tests only. The engine loads it when
// HEADRACE_CUDA_PATH names its folder.
//
// It runs commands late and in awkward orders, and kernels on the CPU. Whatever order it happens to choose,
// it reports any two uses of the same memory that no event puts in order. Reading device memory from the host
// is a segmentation fault, as on hardware. It counts each wait for the whole device.
namespace headrace::testing::cuda_double {

enum class Order {
  Lazy,      // only what an event needs, and only once that has been asked about several times
  Shuffled,  // besides, any stream may move at any call
  Stalled,   // nothing, except in a wait that cannot be cancelled
};

struct Settings {
  Order order = Order::Shuffled;
  unsigned seed = 1;

  int driver_version = 13000;
  CUresult init_result = CUDA_SUCCESS;
  int gpus = 1;
  int architecture = 90;
  size_t device_bytes = size_t{8} << 30;
  size_t pinned_bytes = size_t{8} << 30;
  int good_launches = -1;  // after so many, the GPU fails for good

  std::pair<int, int> nvjpeg_version{13, 2};
  bool nvjpeg_starts = true;
  bool jpeg_engines = true;
  bool jpeg_batches_fail = false;

  // As if the engine had forgotten to order its streams.
  bool forget_stream_waits = false;
};

struct Record {
  std::vector<std::string> violations;
  int device = -1;  // whose context was retained
  int allocations = 0;
  int live_allocations = 0;
  int live_handles = 0;  // streams, events, modules, nvJPEG's objects and open ranges
  int compilations = 0;
  int launches = 0;
  int uploads = 0;
  size_t uploaded_bytes = 0;
  int downloads = 0;
  int device_copies = 0;
  int jpegs = 0;
  int jpeg_regions = 0;  // of those, the ones that were cropped as they were decoded
  int waits_for_everything = 0;
  std::set<std::string> ranges;  // NVTX's
  std::set<CUstream> upload_streams;
  std::set<CUstream> kernel_streams;
};

// Starts a new record. Until this is called, as under the command line, a violation aborts the process.
void reset(const Settings& settings = {});
Record record();

}  // namespace headrace::testing::cuda_double
