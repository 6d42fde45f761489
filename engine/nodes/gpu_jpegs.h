#pragma once

#include <atomic>

#include "cuda/codegen/gpu_plan.h"
#include "cuda/device/decode_trials.h"
#include "pipeline/opening.h"

namespace headrace {

namespace cuda {
class JpegDecoder;
}  // namespace cuda

// Decides which of a map's JPEG files nvJPEG decodes, over all its passes. HEADRACE_NVJPEG may say `never` or
// `always`; with `auto`, trials decide. Thread-safe.
class JpegShare {
 public:
  // Throws Error for another value, and for `always` without nvJPEG.
  static std::shared_ptr<JpegShare> of(const Opening& opening);

  explicit JpegShare(const Opening& opening);
  ~JpegShare();

  // For one call of the function.
  cuda::JpegOffer offer();
  // Null until it is first wanted.
  cuda::JpegDecoder* decoder() const { return ready_; }

  // How long the pipeline took over some elements.
  void note_pace(int64_t elements, double seconds);
  // After a few, the CPU decodes everything.
  void note_failure(const Opening& opening);

 private:
  void start_decoder();
  int worthwhile(int quarters) const;

  NodeContext node_;
  int64_t batch_;
  std::mutex mutex_;
  std::optional<cuda::DecodeTrials> trials_;
  std::unique_ptr<cuda::JpegDecoder> decoder_;
  std::atomic<cuda::JpegDecoder*> ready_ = nullptr;
  std::atomic<int> quarters_ = 0;
  std::atomic<int64_t> offered_ = 0;
  int failures_ = 0;
};

}  // namespace headrace
