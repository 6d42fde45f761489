#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace headrace::image {

enum class Filter : uint8_t { Nearest, Bilinear, Bicubic };

// One axis of a resize, and the stretch of its outputs that is wanted.
struct AxisResize {
  int from = 0;
  int to = 0;
  Filter filter = Filter::Bilinear;
  int first = 0;
  int count = 0;
};

// The inputs that each wanted output is a weighted sum of. As in Pillow, the filter widens when shrinking, so
// that every input counts. An output's taps do not depend on which other outputs are wanted.
class Taps {
 public:
  struct Span {
    int first = 0;
    int count = 0;
  };

  explicit Taps(const AxisResize& axis);

  // All the inputs that are read.
  Span inputs() const { return inputs_; }
  int outputs() const { return static_cast<int>(spans_.size()); }
  // Counted from the start of inputs().
  Span span(int output) const { return spans_[output]; }
  int widest() const { return widest_; }

  const float* weights(int output) const { return &weights_[size_t{stride_} * output]; }
  // In units of 2^-fraction_bits(), and summing to exactly one. Zeros follow, up to an even widest().
  const int16_t* fixed_weights(int output) const { return &fixed_weights_[size_t{stride_} * output]; }
  int fraction_bits() const { return fraction_bits_; }

 private:
  void pick_nearest(const AxisResize& axis);
  template <typename Kernel>
  void weigh(const AxisResize& axis, double radius, Kernel kernel);
  void make_room(int taps);

  Span inputs_;
  std::vector<Span> spans_;
  std::vector<float> weights_;
  std::vector<int16_t> fixed_weights_;
  unsigned stride_ = 0;
  int widest_ = 0;
  int fraction_bits_ = 14;
};

}  // namespace headrace::image
