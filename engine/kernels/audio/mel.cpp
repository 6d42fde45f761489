#include "kernels/audio/mel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <kissfft.hh>
#include <numbers>

#include "core/work.h"

namespace headrace::audio {
namespace {

constexpr int kLanes = 4;

// One value from each of several frames. KissFFT takes it for a number, and so transforms them all at once.
struct Lanes {
  using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
  Vector values;

  Lanes() = default;
  explicit Lanes(Vector values) : values(values) {}
  Lanes(double all) : values(static_cast<float>(all) - Vector{}) {}

  friend Lanes operator+(Lanes a, Lanes b) { return Lanes(a.values + b.values); }
  friend Lanes operator-(Lanes a, Lanes b) { return Lanes(a.values - b.values); }
  friend Lanes operator*(Lanes a, Lanes b) { return Lanes(a.values * b.values); }
  Lanes operator-() const { return Lanes(-values); }
  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  Lanes& operator-=(Lanes other) { return *this = *this - other; }
  Lanes& operator*=(Lanes other) { return *this = *this * other; }

  // These serve only to work out the twiddle factors, which are the same in every lane.
  operator double() const { return values[0]; }
  friend Lanes operator*(Lanes size, double factor) { return double{size} * factor; }
  friend Lanes operator*(size_t count, Lanes angle) { return static_cast<double>(count) * double{angle}; }
  friend Lanes operator/(Lanes angle, size_t count) { return double{angle} / static_cast<double>(count); }
};

using Complex = std::complex<Lanes>;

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

// A triangle of area 1 over some neighbouring frequencies.
struct Band {
  int first_bin = 0;
  std::vector<float> weights;
};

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

// Turns kLanes frames at a time into their spectra.
class FrameTransform {
 public:
  FrameTransform(const kissfft<Lanes>& fft, std::span<const float> window)
      : fft_(fft), window_(window), size_(std::ssize(window)), edges_(kLanes * size_) {}

  // A frame may reach past either end of the sound, where it is silent.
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
    const int64_t half = size_ / 2;
    if (size_ % 2 == 0) {
      Lanes* const real = reinterpret_cast<Lanes*>(input_.data());
      apply_window([&](int64_t i, Lanes value) { real[i] = value; });
      fft_.transform_real(real, output_.data());
      // The two ends are real, and come packed in one number.
      output_[half] = output_[0].imag();
      output_[0] = output_[0].real();
    } else {
      apply_window([&](int64_t i, Lanes value) { input_[i] = value; });
      fft_.transform(input_.data(), output_.data());
    }
    for (int64_t bin = 0; bin <= half; ++bin) {
      const Complex& value = output_[bin];
      power_[bin] = value.real() * value.real() + value.imag() * value.imag();
    }
    return power_;
  }

 private:
  template <typename Store>
  void apply_window(Store store) const {
    using Vector = Lanes::Vector;
    const auto [a, b, c, d] = frames_;
    const float* const window = window_.data();
    const int64_t size = size_;
    int64_t i = 0;
    for (; i + kLanes <= size; i += kLanes) {
      const auto load = [i](const float* values) {
        Vector vector;
        std::memcpy(&vector, values + i, sizeof vector);
        return vector;
      };
      const auto low = [](Vector x, Vector y) { return __builtin_shufflevector(x, y, 0, 4, 1, 5); };
      const auto high = [](Vector x, Vector y) { return __builtin_shufflevector(x, y, 2, 6, 3, 7); };
      const Vector weights = load(window);
      const Vector rows[] = {load(a) * weights, load(b) * weights, load(c) * weights, load(d) * weights};
      store(i, Lanes(low(low(rows[0], rows[2]), low(rows[1], rows[3]))));
      store(i + 1, Lanes(high(low(rows[0], rows[2]), low(rows[1], rows[3]))));
      store(i + 2, Lanes(low(high(rows[0], rows[2]), high(rows[1], rows[3]))));
      store(i + 3, Lanes(high(high(rows[0], rows[2]), high(rows[1], rows[3]))));
    }
    for (; i < size; ++i) store(i, Lanes(Vector{a[i], b[i], c[i], d[i]} * window[i]));
  }

  kissfft<Lanes> fft_;  // a copy, since it holds scratch memory
  std::span<const float> window_;
  int64_t size_;
  std::vector<float> edges_;
  std::array<const float*, kLanes> frames_{};
  std::vector<Complex> input_ = std::vector<Complex>(size_);
  std::vector<Complex> output_ = std::vector<Complex>(size_);
  std::vector<Lanes> power_ = std::vector<Lanes>(size_ / 2 + 1);
};

}  // namespace

bool is_practical_fft_size(int size) {
  int prime = size;
  for (int factor = 2; factor * factor <= prime; ++factor) {
    while (prime % factor == 0 && prime > factor) prime /= factor;
  }
  return int64_t{size} * prime <= (int64_t{1} << 24);
}

struct MelSpectrogram::Tables {
  std::vector<float> window;
  std::vector<Band> bands;
  kissfft<Lanes> fft;
};

MelSpectrogram::MelSpectrogram(const MelSettings& settings) : settings_(settings) {
  // An even number of real samples is transformed as half as many complex ones.
  const size_t points = settings.fft_size % 2 == 0 ? settings.fft_size / 2 : settings.fft_size;
  tables_ = std::make_unique<Tables>(Tables{hann_window(settings), mel_bands(settings), {points, false}});
}

MelSpectrogram::~MelSpectrogram() = default;

int MelSpectrogram::empty_bands() const {
  return static_cast<int>(std::count_if(tables_->bands.begin(), tables_->bands.end(),
                                        [](const Band& band) { return band.weights.empty(); }));
}

int64_t MelSpectrogram::frames(int64_t samples) const {
  const int64_t padded = samples + (settings_.centered ? settings_.fft_size / 2 * 2 : 0);
  return padded < settings_.fft_size ? 0 : 1 + (padded - settings_.fft_size) / settings_.hop;
}

void MelSpectrogram::compute(std::span<const float> samples, float* out) const {
  const int64_t count = frames(std::ssize(samples));
  const int64_t lead = settings_.centered ? settings_.fft_size / 2 : 0;
  FrameTransform transform(tables_->fft, tables_->window);
  for (int64_t first = 0; first < count; first += kLanes) {
    throw_if_cancelled();
    for (int lane = 0; lane < kLanes; ++lane)
      transform.set_frame(lane, samples, (first + lane) * settings_.hop - lead);
    const std::span<Lanes> spectrum = transform.power();
    if (!settings_.power) {
      for (Lanes& bin : spectrum) {
        for (int lane = 0; lane < kLanes; ++lane) bin.values[lane] = std::sqrt(bin.values[lane]);
      }
    }
    const int64_t used = std::min<int64_t>(kLanes, count - first);
    float* column = out + first * settings_.mels;
    for (const Band& band : tables_->bands) {
      Lanes::Vector total{};
      for (size_t i = 0; i < band.weights.size(); ++i)
        total += spectrum[band.first_bin + i].values * band.weights[i];
      for (int lane = 0; lane < used; ++lane) column[lane * settings_.mels] = total[lane];
      ++column;
    }
  }
}

}  // namespace headrace::audio
