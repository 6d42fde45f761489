#include <algorithm>
#include <cmath>

#include "core/work.h"
#include "function/ops/numeric.h"
#include "kernels/numeric/random_fill.h"

// The bits that each value takes are part of the file format: a seed must keep giving the same numbers.
namespace headrace::fn {
namespace {

using numeric::open_unit;
using numeric::standard_normal;

// Marsaglia and Tsang's method. As a logarithm it does not underflow for the small shapes that mixup uses.
double log_gamma_variate(double shape, const Draws& draws, uint64_t index) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (uint64_t attempt = 0;; ++attempt) {
    const auto bits = draws.block(index | attempt << 40);
    const double x = standard_normal(bits[0], bits[1]);
    const double root = 1 + x / std::sqrt(9 * d);
    const double v = root * root * root;
    if (v > 0 && std::log(open_unit(bits[2])) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + (shape < 1 ? std::log(open_unit(bits[3])) / shape : 0);
    }
  }
}

constexpr int64_t kMostValues = 768;

// The places `first` to `first + count` of one row, with their two parameters.
template <typename T, typename Values>
struct Piece {
  // Only a few draws are made for most rows, and the kernel would be slower for them.
  void draw_blocks(int64_t values_in_each, uint32_t* words) const {
    if (count <= values_in_each) return void(std::ranges::copy(draws.block(first / values_in_each), words));
    numeric::random_blocks(draws.key, draws.position, first / values_in_each,
                           (count + values_in_each - 1) / values_in_each, words);
  }

  Draws draws;
  int64_t first;
  int64_t count;
  Values a;
  Values b;
  T* out;
};

// A parameter at each place of a piece. Loops over the first kind are vectorised.
template <typename T>
struct Same {
  T operator()(int64_t /*place*/) const { return value; }
  T value;
};

template <typename T>
struct Stepped {
  T operator()(int64_t place) const { return values[place * step]; }
  const T* values;
  int64_t step;
};

template <typename Values>
void draw(Random::Distribution /*distribution*/, const Piece<int64_t, Values>& piece) {
  uint32_t words[4 * kMostValues];
  piece.draw_blocks(1, words);
  for (int64_t i = 0; i < piece.count; ++i) {
    const int64_t low = piece.a(i);
    const int64_t high = piece.b(i);
    if (low >= high) fail("random_int needs low below high, but they are {} and {}.", low, high);
    const __uint128_t bits = uint64_t{words[4 * i]} << 32 | words[4 * i + 1];
    const auto base = static_cast<uint64_t>(low);
    piece.out[i] = static_cast<int64_t>(base + (bits * (static_cast<uint64_t>(high) - base) >> 64));
  }
}

float beta_variate(float a, float b, const Draws& draws, uint64_t index) {
  const bool valid = a > 0 && b > 0 && std::isfinite(a) && std::isfinite(b);
  if (!valid) fail("random_beta needs a and b above 0, not {} and {}.", a, b);
  const double ratio = log_gamma_variate(b, draws, index * 2 + 1) - log_gamma_variate(a, draws, index * 2);
  return static_cast<float>(1 / (1 + std::exp(ratio)));
}

// Uniform values take a quarter of a block each, and normal ones half.
template <typename Values>
void draw(Random::Distribution distribution, const Piece<float, Values>& piece) {
  uint32_t words[2 * kMostValues];
  const Values a = piece.a;
  const Values b = piece.b;
  const int64_t count = piece.count;
  float* out = piece.out;
  int unusual = 0;
  if (distribution == Random::Distribution::Uniform) {
    piece.draw_blocks(4, words);
#pragma omp simd reduction(| : unusual)
    for (int64_t i = 0; i < count; ++i) {
      const float end = b(i);
      const float value = a(i) + (end - a(i)) * unit_float(words[i]);
      unusual |= static_cast<int>(value == end);  // rounding may reach the excluded end
      out[i] = value;
    }
    for (int64_t i = 0; unusual != 0 && i < count; ++i) {
      if (out[i] == b(i)) out[i] = std::nextafter(b(i), a(i));
    }
  } else if (distribution == Random::Distribution::Normal) {
    piece.draw_blocks(2, words);
    numeric::standard_normals(words, count, out);
#pragma omp simd reduction(| : unusual)
    for (int64_t i = 0; i < count; ++i) {
      unusual |= static_cast<int>(b(i) < 0);
      out[i] = a(i) + b(i) * out[i];
    }
    for (int64_t i = 0; unusual != 0 && i < count; ++i) {
      if (b(i) < 0) fail("random_normal needs a std of 0 or more, not {}.", b(i));
    }
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = beta_variate(a(i), b(i), piece.draws, piece.first + i);
  }
}

template <typename T>
class ParameterValues {
 public:
  ParameterValues(const Tensor& input, const Shape& shape)
      : tensor_(input.shape().rank() == 1 ? input : broadcast_rows(input, shape)),
        values_(tensor_.values<T>().data()),
        row_step_(row_step(tensor_)),
        step_(input.shape().rank() == 1 ? 0 : 1) {}

  const T* at(int64_t row, int64_t index) const { return values_ + row * row_step_ + index * step_; }
  int64_t step() const { return step_; }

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
    const Draws draws = call.identities[row].draws(stream_key);
    for (int64_t first = 0; first < count;) {
      const int64_t length = std::min(count - first, kMostValues);
      const auto draw_with = [&]<typename Values>(Values a_values, Values b_values) {
        draw(random.distribution, Piece<T, Values>{draws, first, length, a_values, b_values, out});
      };
      if (a.step() == 0 && b.step() == 0) {
        draw_with(Same<T>{*a.at(row, 0)}, Same<T>{*b.at(row, 0)});
      } else {
        draw_with(Stepped<T>{a.at(row, first), a.step()}, Stepped<T>{b.at(row, first), b.step()});
      }
      out += length;
      first += length;
      if (first < count) throw_if_cancelled();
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
