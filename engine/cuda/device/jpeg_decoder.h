#pragma once

#include <span>

#include "cuda/codegen/gpu_batch.h"

namespace headrace::cuda {

class Gpu;
class GpuClient;

// Whether it is the kind of JPEG that cameras make, on which all decoders agree but for rounding: baseline,
// eight bits, YCbCr with the usual subsampling, and in one scan.
bool is_plain_jpeg(std::string_view file);

// nvJPEG's batched decoder: the GPU's JPEG engines where it has them, else its cores. Thread-safe.
class JpegDecoder {
 public:
  // Throws Error where nvJPEG is not installed or does not start.
  explicit JpegDecoder(std::shared_ptr<Gpu> gpu);
  ~JpegDecoder();

  bool has_engines() const;
  // Whether it can decode a region. If not, jobs must ask for whole images.
  bool crops() const;
  bool accepts(std::string_view file, const JpegRegion& needed);

  // Starts decoding into `work`, and returns whether nvJPEG accepted the jobs. One bad file fails them all.
  bool decode(GpuClient& user, std::span<const JpegJob> jobs, const BufferPtr& work);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::cuda
