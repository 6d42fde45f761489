#include "kernels/audio/band_energies.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <utility>

#include "core/work.h"
#include "kernels/audio/lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/audio/band_energies.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::audio::HWY_NAMESPACE {
namespace {

// The header is included again for each instruction set.
#undef KISSFFT_CLASS_HH
#include <kissfft.hh>

using Complex = std::complex<Lanes>;
using Vector = Lanes::Vector;

// Turns kLanes frames at a time into their spectra.
class FrameTransform {
 public:
  FrameTransform(const kissfft<Lanes>& fft, std::span<const float> window)
      : fft_(fft),
        window_(window),
        size_(std::ssize(window)),
        edges_(kLanes * size_),
        input_(size_ % 2 == 0 ? size_ / 2 : size_),
        output_(input_.size() + 1),
        power_(size_ / 2 + 1) {}

  void set_frame(int lane, std::span<const float> samples, int64_t start) {
    if (start >= 0 && start + size_ <= std::ssize(samples)) {
      frames_[lane] = samples.data() + start;
      return;
    }
    float* const padded = edges_.data() + lane * size_;
    std::fill_n(padded, size_, 0.0F);
    const int64_t first = std::max<int64_t>(start, 0);
    const int64_t end = std::min(start + size_, std::ssize(samples));
    if (first < end) std::copy(samples.data() + first, samples.data() + end, padded + (first - start));
    frames_[lane] = padded;
  }

  // The squared magnitude of each frequency.
  std::span<Lanes> power() {
    Lanes* const parts = reinterpret_cast<Lanes*>(input_.data());
    if (size_ % 2 == 0) {
      apply_window(parts, 1);
      fft_.transform_real(parts, output_.data());
      // The two ends are real, and come packed in one number.
      output_[size_ / 2] = output_[0].imag();
      output_[0] = output_[0].real();
    } else {
      apply_window(parts, 2);
      fft_.transform(input_.data(), output_.data());
    }
    const Complex* value = output_.data();
    for (Lanes& bin : power_) {
      bin = value->real() * value->real() + value->imag() * value->imag();
      ++value;
    }
    return power_;
  }

 private:
  // Four samples of one frame, and then those of the frame four lanes on.
  Lanes load(int lane, int64_t at) const {
    float __attribute__((vector_size(sizeof(Vector) / 2))) low, high;
    std::memcpy(&low, frames_[lane] + at, sizeof low);
    std::memcpy(&high, frames_[lane + 4] + at, sizeof high);
    return Lanes(__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7));
  }
  static Lanes zip_low(const Lanes& a, const Lanes& b) {
    return Lanes(__builtin_shufflevector(a.values, b.values, 0, 8, 1, 9, 4, 12, 5, 13));
  }
  static Lanes zip_high(const Lanes& a, const Lanes& b) {
    return Lanes(__builtin_shufflevector(a.values, b.values, 2, 10, 3, 11, 6, 14, 7, 15));
  }

  void apply_window(Lanes* out, int64_t stride) const {
    int64_t at = 0;
    for (; at + 4 <= size_; at += 4) {
      const Lanes a = load(0, at), b = load(1, at), c = load(2, at), d = load(3, at);
      out[at * stride].values = zip_low(zip_low(a, c), zip_low(b, d)).values * window_[at];
      out[(at + 1) * stride].values = zip_high(zip_low(a, c), zip_low(b, d)).values * window_[at + 1];
      out[(at + 2) * stride].values = zip_low(zip_high(a, c), zip_high(b, d)).values * window_[at + 2];
      out[(at + 3) * stride].values = zip_high(zip_high(a, c), zip_high(b, d)).values * window_[at + 3];
    }
    for (; at < size_; ++at) {
      for (int lane = 0; lane < kLanes; ++lane)
        out[at * stride].values[lane] = frames_[lane][at] * window_[at];
    }
  }

  kissfft<Lanes> fft_;  // a copy, since it holds scratch memory
  std::span<const float> window_;
  int64_t size_;
  std::vector<float> edges_;
  std::array<const float*, kLanes> frames_{};
  std::vector<Complex> input_;
  std::vector<Complex> output_;
  std::vector<Lanes> power_;
};

void prefetch(const float* values, int64_t count) {
  constexpr int64_t kPerCacheLine = 16;
  for (int64_t at = 0; at < count; at += kPerCacheLine) __builtin_prefetch(values + at, 0, 2);
}

struct Plan {
  Framing framing;
  std::vector<Band> bands;
  bool power;
  kissfft<Lanes> fft;

  void operator()(std::span<const float> samples, int64_t frames, float* out) const {
    FrameTransform transform(fft, framing.window);
    const int64_t width = std::ssize(bands);
    const int64_t size = std::ssize(framing.window);
    for (int64_t first = 0; first < frames; first += kLanes) {
      throw_if_cancelled();
      for (int lane = 0; lane < kLanes; ++lane)
        transform.set_frame(lane, samples, framing.first_start + (first + lane) * framing.hop);
      const int64_t used = std::min<int64_t>(kLanes, frames - first);
      float* column = out + first * width;
      // Prefetches the next samples during the transform. The hardware does not predict eight streams that
      // are read in bursts.
      const int64_t unread = framing.first_start + (first + kLanes - 1) * framing.hop + size;
      if (unread < std::ssize(samples))
        prefetch(&samples[unread],
                 std::min(std::ssize(samples) - unread, kLanes * std::min(framing.hop, size)));
      prefetch(column, used * width);

      const std::span<Lanes> spectrum = transform.power();
      if (!power) {
        for (Lanes& bin : spectrum) {
          for (int lane = 0; lane < kLanes; ++lane) bin.values[lane] = std::sqrt(bin.values[lane]);
        }
      }
      for (const Band& band : bands) {
        Vector total{};
        for (size_t i = 0; i < band.weights.size(); ++i)
          total += spectrum[band.first_bin + i].values * band.weights[i];
        for (int lane = 0; lane < used; ++lane) column[lane * width] = total[lane];
        ++column;
      }
    }
  }
};

}  // namespace

BandEnergies plan(const Framing& framing, const std::vector<Band>& bands, bool power) {
  // An even number of real samples is transformed as half as many complex ones.
  const size_t size = framing.window.size();
  return Plan{framing, bands, power, {size % 2 == 0 ? size / 2 : size, false}};
}

}  // namespace headrace::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::audio {

HWY_EXPORT(plan);

BandEnergies plan_band_energies(const Framing& framing, const std::vector<Band>& bands, bool power) {
  return HWY_DYNAMIC_DISPATCH(plan)(framing, bands, power);
}

}  // namespace headrace::audio
#endif
