#pragma once

#include "cuda/codegen/gpu_batch.h"
#include "tests/support/host_grid/host_module.h"

namespace headrace::testing {

inline const Call kCall{RandomKey(7), (int64_t{1} << 32) - 2};

struct HostWay {
  int64_t piece_size = 1 << 30;
  bool backwards = false;
  cuda::JpegOffer offer;  // libjpeg stands in for a decoder on the GPU
};

struct HostOutcome {
  std::vector<Chunk> results;
  int64_t computed = 0;  // elements that the kernels finished
  int64_t jpegs = 0;
};

// Does what a driver would for plan number `number` of the module, in memory that starts as rubbish and has
// no byte to spare.
HostOutcome run_on_host(const HostModule& module, size_t number, const cuda::GpuPlan& plan,
                        const Chunk& input, const HostWay& way = {});

}  // namespace headrace::testing
