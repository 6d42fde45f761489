#include "cuda/device/decode_trials.h"

#include <algorithm>
#include <utility>

namespace headrace::cuda {
namespace {

// The GPU's pixels differ a little from the CPU's, so it has to be clearly faster.
constexpr double kLeastGain = 1.05;
constexpr int64_t kTrialsBetweenRounds = 100;

}  // namespace

bool DecodeTrials::note(int64_t elements, double seconds) {
  if (resting_ > 0) {
    resting_ -= elements;
    if (resting_ > 0) return false;
    quarters_ = std::max(0, quarters_ - 1);
    best_rate_ = 0;
    ignored_ = read_ahead_;
    return false;
  }
  if (ignored_ > 0) {
    ignored_ -= elements;
    return false;
  }
  seconds_ += seconds;
  elements_ += elements;
  if (elements_ < length_) return false;

  const double rate = static_cast<double>(std::exchange(elements_, 0)) / std::exchange(seconds_, 0);
  const bool better = rate >= best_rate_ * kLeastGain;
  if (better) best_rate_ = rate;
  if (better && quarters_ < kAll) {
    ++quarters_;
    ignored_ = read_ahead_;
    return false;
  }
  if (!better) --quarters_;
  resting_ = kTrialsBetweenRounds * length_;
  return true;
}

}  // namespace headrace::cuda
