#include <cmath>
#include <numbers>

#include "core/work.h"
#include "function/ops/numeric.h"

// The bits that each value takes are part of the file format: a seed must keep giving the same numbers.
namespace headrace::fn {
namespace {

using Block = std::array<uint32_t, 4>;

// In (0, 1), so that its logarithm is finite.
double open_unit(uint32_t bits) { return (bits + 0.5) * 0x1p-32; }

// Box and Muller's method.
double standard_normal(uint32_t radius_bits, uint32_t angle_bits) {
  return std::sqrt(-2 * std::log(open_unit(radius_bits))) *
         std::cos(2 * std::numbers::pi * open_unit(angle_bits));
}

// Marsaglia and Tsang's method. As a logarithm it does not underflow for the small shapes that mixup uses.
double log_gamma_variate(double shape, const Draws& draws, uint64_t index) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (uint64_t attempt = 0;; ++attempt) {
    const Block bits = draws.block(index | attempt << 40);
    const double x = standard_normal(bits[0], bits[1]);
    const double root = 1 + x / std::sqrt(9 * d);
    const double v = root * root * root;
    if (v > 0 && std::log(open_unit(bits[2])) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + (shape < 1 ? std::log(open_unit(bits[3])) / shape : 0);
    }
  }
}

// Draws one row's values in order. Uniform values take a quarter of a block each, and normal ones half.
class Sampler {
 public:
  Sampler(Random::Distribution distribution, const Draws& draws)
      : distribution_(distribution), draws_(draws) {}

  int64_t draw(uint64_t index, int64_t low, int64_t high) {
    if (low >= high) fail("random_int needs low below high, but they are {} and {}.", low, high);
    const auto base = static_cast<uint64_t>(low);
    return static_cast<int64_t>(base + draws_.below(static_cast<uint64_t>(high) - base, index));
  }

  float draw(uint64_t index, float a, float b) {
    if (distribution_ == Random::Distribution::Uniform) {
      if (index % 4 == 0) bits_ = draws_.block(index / 4);
      const float value = a + (b - a) * unit_float(bits_[index % 4]);
      return value == b ? std::nextafter(b, a) : value;  // rounding may reach the excluded end
    }
    if (distribution_ == Random::Distribution::Normal) {
      if (b < 0) fail("random_normal needs a std of 0 or more, not {}.", b);
      if (index % 2 == 0) bits_ = draws_.block(index / 2);
      return a + b * static_cast<float>(standard_normal(bits_[index % 2 * 2], bits_[index % 2 * 2 + 1]));
    }
    const bool valid = a > 0 && b > 0 && std::isfinite(a) && std::isfinite(b);
    if (!valid) fail("random_beta needs a and b above 0, not {} and {}.", a, b);
    const double ratio =
        log_gamma_variate(b, draws_, index * 2 + 1) - log_gamma_variate(a, draws_, index * 2);
    return static_cast<float>(1 / (1 + std::exp(ratio)));
  }

 private:
  Random::Distribution distribution_;
  Draws draws_;
  Block bits_{};
};

template <typename T>
class ParameterValues {
 public:
  ParameterValues(const Tensor& input, const Shape& shape)
      : tensor_(input.shape().rank() == 1 ? input : broadcast_rows(input, shape)),
        values_(tensor_.values<T>().data()),
        row_step_(row_step(tensor_)),
        step_(input.shape().rank() == 1 ? 0 : 1) {}

  T at(int64_t row, int64_t index) const { return values_[row * row_step_ + index * step_]; }

 private:
  Tensor tensor_;
  const T* values_;
  int64_t row_step_;
  int64_t step_;
};

template <typename T>
void draw_rows(const Random& random, Inputs inputs, const Invocation& call, const Tensor& result) {
  const Shape shape = result.shape().without_leading();
  const ParameterValues<T> a(*inputs[0], shape);
  const ParameterValues<T> b(*inputs[1], shape);
  const int64_t count = shape.count();
  T* out = result.values<T>().data();
  const RandomKey stream_key = call.key.derive(random.stream);
  for (int64_t row = 0; row < call.rows; ++row) {
    Sampler sampler(random.distribution, call.identities[row].draws(stream_key));
    for (int64_t i = 0; i < count; ++i) {
      *out++ = sampler.draw(static_cast<uint64_t>(i), a.at(row, i), b.at(row, i));
      if (i % 4096 == 4095) throw_if_cancelled();
    }
  }
}

}  // namespace

std::string_view Random::name() const {
  constexpr std::string_view kNames[] = {"random_uniform", "random_normal", "random_int", "random_beta"};
  return kNames[static_cast<size_t>(distribution)];
}

TensorType Random::type_given(InputTypes types, Inputs inputs) const {
  const TensorType all[] = {types[0], types[1], {types[0].dtype, shape_from(sizes, inputs)}};
  return {types[0].dtype, broadcast_all(all)};
}

Tensor Random::run(Inputs inputs, const Invocation& call) const {
  const TensorType parameters[] = {row_type(*inputs[0]), row_type(*inputs[1])};
  const TensorType type = type_given(parameters, inputs);
  Tensor result = call.allocate(type.dtype, type.shape);
  if (distribution == Distribution::Integer) {
    draw_rows<int64_t>(*this, inputs, call, result);
  } else {
    draw_rows<float>(*this, inputs, call, result);
  }
  return result;
}

}  // namespace headrace::fn
