#include "kernels/audio/mel.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headrace::audio {
namespace {

// Slaney's scale is linear up to 1 kHz, and logarithmic above.
constexpr double kHzPerMel = 200.0 / 3;
constexpr double kKneeHz = 1000;
constexpr double kKneeMel = kKneeHz / kHzPerMel;
const double kLogStep = std::log(6.4) / 27;

double to_mel(double hz) {
  return hz < kKneeHz ? hz / kHzPerMel : kKneeMel + std::log(hz / kKneeHz) / kLogStep;
}
double to_hz(double mel) {
  return mel < kKneeMel ? mel * kHzPerMel : kKneeHz * std::exp(kLogStep * (mel - kKneeMel));
}

// Triangles of area 1.
std::vector<Band> mel_bands(const MelSettings& settings) {
  const double lowest = to_mel(settings.lowest_hz);
  const double step = (to_mel(settings.highest_hz) - lowest) / (settings.mels + 1);
  const double hz_per_bin = static_cast<double>(settings.rate) / settings.fft_size;
  std::vector<Band> bands;
  for (int mel = 0; mel < settings.mels; ++mel) {
    const double left = to_hz(lowest + step * mel);
    const double peak = to_hz(lowest + step * (mel + 1));
    const double right = to_hz(lowest + step * (mel + 2));
    Band& band = bands.emplace_back(Band{.first_bin = static_cast<int>(left / hz_per_bin) + 1});
    for (int bin = band.first_bin; bin <= settings.fft_size / 2 && bin * hz_per_bin < right; ++bin) {
      const double hz = bin * hz_per_bin;
      const double height = std::min((hz - left) / (peak - left), (right - hz) / (right - peak));
      band.weights.push_back(static_cast<float>(std::max(height, 0.0) * 2 / (right - left)));
    }
  }
  return bands;
}

std::vector<float> hann_window(const MelSettings& settings) {
  std::vector<float> window(settings.fft_size);
  float* const start = window.data() + (settings.fft_size - settings.window_size) / 2;
  for (int i = 0; i < settings.window_size; ++i)
    start[i] = static_cast<float>(0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / settings.window_size));
  return window;
}

}  // namespace

bool is_practical_fft_size(int size) {
  int prime = size;
  for (int factor = 2; factor * factor <= prime; ++factor) {
    while (prime % factor == 0 && prime > factor) prime /= factor;
  }
  return int64_t{size} * prime <= (int64_t{1} << 23);
}

MelSpectrogram::MelSpectrogram(const MelSettings& settings) : settings_(settings) {
  const std::vector<Band> bands = mel_bands(settings);
  for (const Band& band : bands) empty_bands_ += band.weights.empty() ? 1 : 0;
  const Framing framing{hann_window(settings), settings.centered ? -(settings.fft_size / 2) : 0,
                        settings.hop};
  band_energies_ = plan_band_energies(framing, bands, settings.power);
}

int64_t MelSpectrogram::frames(int64_t samples) const {
  const int64_t padded = samples + (settings_.centered ? settings_.fft_size / 2 * 2 : 0);
  return padded < settings_.fft_size ? 0 : 1 + (padded - settings_.fft_size) / settings_.hop;
}

void MelSpectrogram::compute(std::span<const float> samples, float* out) const {
  band_energies_(samples, frames(std::ssize(samples)), out);
}

}  // namespace headrace::audio
