#pragma once

#include <cstdint>
#include <span>

#include "kernels/audio/band_energies.h"

namespace headrace::audio {

inline constexpr int kMaxFftSize = 32'768;
inline constexpr int kMaxMels = 4'096;

// librosa.feature.melspectrogram's parameters, in its order.
struct MelSettings {
  int rate = 0;
  int fft_size = 0;
  int hop = 0;
  int mels = 0;
  int window_size = 0;  // of the Hann window, which lies in the middle of each frame
  double lowest_hz = 0;
  double highest_hz = 0;
  bool power = true;     // else the magnitude
  bool centered = true;  // half a frame of silence lies before the sound, and after it
};

// The work of a transform grows with its size times the largest prime in that.
bool is_practical_fft_size(int size);

// Immutable, so many threads may use it at once.
class MelSpectrogram {
 public:
  explicit MelSpectrogram(const MelSettings& settings);

  const MelSettings& settings() const { return settings_; }
  // How many bands are so narrow that no frequency of the transform falls in them.
  int empty_bands() const { return empty_bands_; }

  int64_t frames(int64_t samples) const;
  // Writes [frames, mels]. A frame's result depends only on its own samples.
  void compute(std::span<const float> samples, float* out) const;

 private:
  MelSettings settings_;
  int empty_bands_ = 0;
  BandEnergies band_energies_;
};

}  // namespace headrace::audio
