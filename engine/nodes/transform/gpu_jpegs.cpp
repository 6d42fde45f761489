#include "nodes/transform/gpu_jpegs.h"

#include "cuda/device/gpu.h"
#include "cuda/device/jpeg_decoder.h"

namespace headrace {
namespace {

constexpr int kMostFailures = 3;

bool has_jpeg_engines(int architecture) {
  return architecture == 80 || architecture == 90 || architecture == 100;
}

}  // namespace

std::shared_ptr<GpuJpegs> GpuJpegs::of(const StreamContext& context) {
  return context.node().state->get<GpuJpegs>("", [&] { return std::make_shared<GpuJpegs>(context); });
}

GpuJpegs::GpuJpegs(const StreamContext& context) : node_(context.node_context()) {
  if (context.parameters().text("decoder") != "gpu") return;
  const std::shared_ptr<cuda::Gpu> gpu = cuda::Gpu::shared();
  decoder_ = std::make_unique<cuda::JpegDecoder>(gpu);
  const bool engines = decoder_->has_engines();
  node_.run->profile.tuned(node_.index, "nvjpeg_engines", engines ? 1 : 0,
                           engines ? "the GPU has JPEG engines" : "nvJPEG uses the GPU's cores");
  if (engines || !has_jpeg_engines(gpu->context().info().architecture)) return;
  context.warn(
      "nvJPEG cannot reach this GPU's JPEG engines, and is slower on its cores. In Docker, set "
      "NVIDIA_DRIVER_CAPABILITIES=compute,utility,video.");
}

GpuJpegs::~GpuJpegs() = default;

cuda::JpegOffer GpuJpegs::offer() {
  return {.accepts =
              [this](std::string_view file, const cuda::JpegRegion& needed) {
                return decoder_ && failures_ < kMostFailures && decoder_->accepts(file, needed);
              },
          .whole_images = decoder_ && !decoder_->crops()};
}

void GpuJpegs::note_failure(const StreamContext& context) {
  const int failures = ++failures_;
  node_.run->profile.tuned(node_.index, "nvjpeg_failures", failures,
                           "the CPU decoded a batch that nvJPEG refused");
  if (failures != kMostFailures) return;
  context.warn(
      fmt::format("nvJPEG has failed on {} batches, so the CPU decodes from here on.", kMostFailures));
}

}  // namespace headrace
