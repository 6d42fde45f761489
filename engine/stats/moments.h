#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace headrace::stats {

// The count, mean, spread and range of some numbers. The bits of the result depend on their order, but not on
// how they were divided between calls.
//
// A long double holds every int64 exactly, and the square of every double. Each block of numbers is summed as
// distances from the mean of those before it, so a large offset cancels nothing.
struct Moments {
  using Real = long double;
  static constexpr int64_t kBlock = 1024;

  int64_t count = 0;  // of finite numbers; the figures below cover only those
  int64_t nans = 0;
  int64_t infinities = 0;
  Real least = std::numeric_limits<Real>::infinity();
  Real most = -std::numeric_limits<Real>::infinity();
  Real center = 0;
  Real distances = 0;  // the sum of distances from the center
  Real squares = 0;    // the sum of their squares

  template <typename T>
  void add(const T* values, int64_t size, int64_t stride = 1);
  void merge(const Moments& other);

  Real mean() const { return center + distances / count; }
  // The population standard deviation, as in NumPy.
  Real deviation() const { return std::sqrt(squares_about_mean() / count); }

 private:
  Real squares_about_mean() const { return std::max<Real>(0, squares - distances * (distances / count)); }
  void recenter() {
    const Real step = mean() - center;
    center += step;
    squares -= step * (2 * distances - step * count);
    distances -= step * count;
  }
};

template <typename T>
void Moments::add(const T* values, int64_t size, int64_t stride) {
  using Plain = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
  for (int64_t at = 0; at < size;) {
    const int64_t end = std::min(size, at + (count == 0 ? 1 : kBlock - count % kBlock));
    if (count == 0) center = static_cast<Plain>(values[at * stride]);
    const Real from = center;
    Real block_distances = distances;
    Real block_squares = squares;
    Plain low = std::numeric_limits<Plain>::max();
    Plain high = std::numeric_limits<Plain>::lowest();
    int64_t finite = 0;
    for (; at < end; ++at) {
      const auto value = static_cast<Plain>(values[at * stride]);
      if constexpr (std::is_floating_point_v<Plain>) {
        if (!std::isfinite(value)) {
          ++(std::isnan(value) ? nans : infinities);
          continue;
        }
      }
      ++finite;
      low = std::min(low, value);
      high = std::max(high, value);
      const Real distance = value - from;
      block_distances += distance;
      block_squares += distance * distance;
    }
    if (finite == 0) continue;
    count += finite;
    distances = block_distances;
    squares = block_squares;
    least = std::min<Real>(least, low);
    most = std::max<Real>(most, high);
    if (count % kBlock == 0) recenter();
  }
}

inline void Moments::merge(const Moments& other) {
  nans += other.nans;
  infinities += other.infinities;
  if (other.count == 0) return;
  if (count == 0) center = other.center;
  const Real step = other.center - center;
  squares += other.squares + step * (2 * other.distances + step * other.count);
  distances += other.distances + step * other.count;
  count += other.count;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  recenter();
}

}  // namespace headrace::stats
