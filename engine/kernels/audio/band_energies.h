#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace headrace::audio {

// The weights of some neighbouring frequencies.
struct Band {
  int first_bin = 0;
  std::vector<float> weights;
};

struct Framing {
  std::vector<float> window;  // as long as a frame
  int64_t first_start = 0;    // negative where the first frame begins before the sound
  int64_t hop = 0;
};

// Writes [frames, bands]. Frames may reach past either end of the sound, where it is silent. Thread-safe.
using BandEnergies = std::function<void(std::span<const float> samples, int64_t frames, float* out)>;

// Sums each frame's power spectrum, or else its magnitudes, over each band. Every instruction set gives the
// same bits.
BandEnergies plan_band_energies(const Framing& framing, const std::vector<Band>& bands, bool power);

}  // namespace headrace::audio
