#pragma once

#include <atomic>

#include "cuda/codegen/gpu_plan.h"
#include "pipeline/running/stream_context.h"

namespace headrace {

namespace cuda {
class JpegDecoder;
}  // namespace cuda

// Gives nvJPEG the files that it can take, for a map with `decoder: gpu`, over all its passes. Thread-safe.
class GpuJpegs {
 public:
  // Throws Error if nvJPEG is wanted, and is missing or does not start.
  static std::shared_ptr<GpuJpegs> of(const StreamContext& context);

  explicit GpuJpegs(const StreamContext& context);
  ~GpuJpegs();

  // For one call of the function.
  cuda::JpegOffer offer();
  // Null where the CPU decodes.
  cuda::JpegDecoder* decoder() const { return decoder_.get(); }

  // After a few, the CPU decodes everything.
  void note_failure(const StreamContext& context);

 private:
  NodeContext node_;
  std::unique_ptr<cuda::JpegDecoder> decoder_;
  std::atomic<int> failures_ = 0;
};

}  // namespace headrace
