#pragma once

#include <cstddef>

namespace headrace::audio {

inline constexpr int kLanes = 8;

// One value from each of several frames. KissFFT takes it for a number, and so transforms them all at once.
struct alignas(kLanes * sizeof(float)) Lanes {
  using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
  Vector values;

  Lanes() = default;
  explicit Lanes(const Vector& values) : values(values) {}
  Lanes(double all) : values(static_cast<float>(all) - Vector{}) {}
  // A user-defined copy constructor makes it be passed by address, so that code for all instruction sets
  // agrees on the calling convention.
  Lanes(const Lanes& other) : values(other.values) {}
  Lanes& operator=(const Lanes&) = default;

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.values + b.values); }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.values - b.values); }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.values * b.values); }
  Lanes operator-() const { return Lanes(-values); }
  Lanes& operator+=(const Lanes& other) { return *this = *this + other; }
  Lanes& operator-=(const Lanes& other) { return *this = *this - other; }
  Lanes& operator*=(const Lanes& other) { return *this = *this * other; }

  // These serve only to work out the twiddle factors, which are the same in every lane.
  operator double() const { return values[0]; }
  friend Lanes operator*(const Lanes& size, double factor) { return double{size} * factor; }
  friend Lanes operator*(size_t count, const Lanes& angle) {
    return static_cast<double>(count) * double{angle};
  }
  friend Lanes operator/(const Lanes& angle, size_t count) {
    return double{angle} / static_cast<double>(count);
  }
};

}  // namespace headrace::audio
