#pragma once

#include <mutex>

#include "cuda/codegen/gpu_plan.h"

namespace headrace::cuda {

class GpuClient;
class JpegDecoder;

// A function's plan, and its kernels once they are first needed. Thread-safe.
class GpuProgram {
 public:
  struct Results {
    std::vector<Chunk> chunks;
    bool decoder_failed = false;  // so the CPU did its rows
  };

  explicit GpuProgram(std::shared_ptr<const Program> program);
  ~GpuProgram();

  const GpuPlan& plan() const { return plan_; }

  // Launches the pieces together, or in parts if they would need more than `most_work_bytes`. It waits for
  // the GPU only if the kernels can fail. `decoder` is needed if it accepted any of their files. Throws Error
  // and Cancelled.
  Results run(GpuClient& user, std::span<const Piece> pieces, JpegDecoder* decoder,
              size_t most_work_bytes = size_t{512} << 20);

 private:
  class Module;

  const Module& module(GpuClient& user);

  GpuPlan plan_;
  std::mutex mutex_;
  std::unique_ptr<Module> module_;
};

}  // namespace headrace::cuda
