#include "nodes/gpu_jpegs.h"

#include <cmath>
#include <cstdlib>

#include "core/text.h"
#include "cuda/device/gpu.h"
#include "cuda/device/jpeg_decoder.h"

namespace headrace {
namespace {

using cuda::DecodeTrials;

constexpr std::string_view kSetting = "nvjpeg_percent";
constexpr int kMostFailures = 3;

}  // namespace

std::shared_ptr<JpegShare> JpegShare::of(const Opening& opening) {
  return opening.node().state->get<JpegShare>("", [&] { return std::make_shared<JpegShare>(opening); });
}

JpegShare::JpegShare(const Opening& opening)
    : node_(opening.context()), batch_(std::min(opening.group(), kMaxChunkElements)) {
  const char* variable = std::getenv("HEADRACE_NVJPEG");
  const std::string use = variable != nullptr && *variable != '\0' ? lower_ascii(variable) : "auto";
  if (use == "always") {
    start_decoder();
    quarters_ = DecodeTrials::kAll;
  } else if (use == "auto" && opening.group() > 1 && node_.run->optimize) {
    trials_.emplace(32 * node_.run->threads + 4 * batch_,
                    std::max(128 * int64_t{node_.run->threads}, 8 * batch_));
  } else if (use != "auto" && use != "never") {
    fail("HEADRACE_NVJPEG is {}. Set it to auto, never or always.", variable);
  }
}

JpegShare::~JpegShare() = default;

void JpegShare::start_decoder() {
  decoder_ = std::make_unique<cuda::JpegDecoder>(cuda::Gpu::shared());
  ready_ = decoder_.get();
  const bool engines = decoder_->crops();
  node_.run->profile.tuned(node_.index, "nvjpeg_engines", engines ? 1 : 0,
                           engines ? "the GPU has JPEG engines" : "nvJPEG uses the GPU's cores");
}

// Without engines, nvJPEG leaves most of the work to one CPU thread unless it gets many files at once.
int JpegShare::worthwhile(int quarters) const {
  constexpr int64_t kTooFewFiles = 50;
  if (quarters == 0 || decoder_->crops()) return quarters;
  while (quarters <= DecodeTrials::kAll && batch_ * quarters / DecodeTrials::kAll <= kTooFewFiles) ++quarters;
  return quarters <= DecodeTrials::kAll ? quarters : 0;
}

cuda::JpegOffer JpegShare::offer() {
  cuda::JpegDecoder* taker = ready_;
  return {.accepts =
              [this, taker](std::string_view file, const cuda::JpegRegion& needed) {
                return offered_++ % DecodeTrials::kAll < quarters_ && taker != nullptr &&
                       taker->accepts(file, needed);
              },
          .whole_images = taker != nullptr && !taker->crops()};
}

void JpegShare::note_pace(int64_t elements, double seconds) {
  const std::lock_guard lock(mutex_);
  if (!trials_ || offered_ == 0) return;
  const bool settled = trials_->note(elements, seconds);
  if (trials_->quarters() > 0 && !decoder_) {
    try {
      start_decoder();
    } catch (const Error& error) {
      trials_.reset();
      return node_.run->profile.tuned(node_.index, std::string(kSetting), 0, error.problem.message);
    }
  }
  quarters_ = worthwhile(trials_->quarters());
  if (!settled) return;
  node_.run->profile.tuned(node_.index, std::string(kSetting), 25 * quarters_,
                           fmt::format("the fastest share tried, at {} a second",
                                       count_of(std::llround(trials_->best_rate()), "element")));
}

void JpegShare::note_failure(const Opening& opening) {
  const std::lock_guard lock(mutex_);
  node_.run->profile.tuned(node_.index, "nvjpeg_failures", ++failures_,
                           "the CPU decoded a batch that nvJPEG refused");
  if (failures_ != kMostFailures) return;
  trials_.reset();
  quarters_ = 0;
  node_.run->profile.tuned(node_.index, std::string(kSetting), 0, "nvJPEG keeps failing");
  opening.warn(
      fmt::format("nvJPEG has failed on {} batches, so the CPU decodes from here on.", kMostFailures));
}

}  // namespace headrace
