#include "kernels/image/pixels/taps.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>

namespace headrace::image {
namespace {

constexpr auto kTriangle = [](double distance) { return std::max(1 - distance, 0.0); };

// Keys' cubic with a = -0.5.
constexpr auto kCubic = [](double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? -0.5 * (((distance - 5) * distance + 8) * distance - 4) : 0.0;
};

}  // namespace

Taps::Taps(const AxisResize& axis) : spans_(axis.count) {
  assert(axis.from > 0 && axis.first >= 0 && axis.count > 0 && axis.first + axis.count <= axis.to);
  if (axis.filter == Filter::Nearest || axis.from == axis.to) {
    pick_nearest(axis);
  } else if (axis.filter == Filter::Bilinear) {
    weigh(axis, 1, kTriangle);
  } else {
    weigh(axis, 2, kCubic);
  }
  inputs_ = {spans_.front().first, spans_.back().first + spans_.back().count - spans_.front().first};
  for (Span& span : spans_) {
    span.first -= inputs_.first;
    widest_ = std::max(widest_, span.count);
  }
}

void Taps::make_room(int taps) {
  stride_ = (taps + 1) / 2 * 2;
  weights_.resize(stride_ * spans_.size());
  fixed_weights_.resize(stride_ * spans_.size());
}

void Taps::pick_nearest(const AxisResize& axis) {
  make_room(1);
  // The step is accumulated as in Pillow, because its rounding decides the outputs that fall between two
  // inputs.
  const double step = static_cast<double>(axis.from) / axis.to;
  double center = step / 2;
  for (int i = -axis.first; i < axis.count; ++i, center += step) {
    if (i < 0) continue;
    spans_[i] = {std::min(static_cast<int>(center), axis.from - 1), 1};
    weights_[size_t{stride_} * i] = 1;
    fixed_weights_[size_t{stride_} * i] = static_cast<int16_t>(1 << fraction_bits_);
  }
}

template <typename Kernel>
void Taps::weigh(const AxisResize& axis, double radius, Kernel kernel) {
  const double step = static_cast<double>(axis.from) / axis.to;
  const double widening = std::max(step, 1.0);
  const double narrowing = 1 / widening;
  const double reach = radius * widening;
  make_room(std::min(static_cast<int>(2 * reach) + 2, axis.from));
  // A wider filter has smaller weights, which leaves room for more bits; 22 keep the sums within int32.
  fraction_bits_ = std::min(13 + static_cast<int>(std::bit_width(static_cast<unsigned>(widening))), 22);
  const double one = 1 << fraction_bits_;

  for (int i = 0; i < axis.count; ++i) {
    const double center = (axis.first + i + 0.5) * step;
    const double rounded_center = center + 0.5;
    const int first = std::max(static_cast<int>(rounded_center - reach), 0);
    const int count = std::min(static_cast<int>(rounded_center + reach), axis.from) - first;
    spans_[i] = {first, count};

    float* weights = &weights_[size_t{stride_} * i];
    double total = 0;
    for (int tap = 0; tap < count; ++tap) {
      weights[tap] = static_cast<float>(kernel(std::abs(first + tap + 0.5 - center) * narrowing));
      total += weights[tap];
    }

    // Rounding the running sum, not each weight, keeps the errors from adding up.
    int16_t* fixed = &fixed_weights_[size_t{stride_} * i];
    const double scale = 1 / total;
    double sum = 0;
    int given = 1 << fraction_bits_;  // offset by one, so that a cast rounds down
    for (int tap = 0; tap < count; ++tap) {
      const double weight = weights[tap] * scale;
      weights[tap] = static_cast<float>(weight);
      sum += weight;
      const auto due = static_cast<int>(sum * one + (one + 0.5));
      fixed[tap] = static_cast<int16_t>(due - given);
      given = due;
    }
  }
}

}  // namespace headrace::image
