#pragma once

#include <array>
#include <vector>

#include "kernels/image/pixels/image.h"
#include "kernels/image/pixels/taps.h"

namespace headrace::image {

// An affine or perspective change of an image.
class Warp {
 public:
  // It takes the point (x, y, 1) of the source to that of the result. A pixel's corners are at whole numbers.
  using Matrix = std::array<double, 9>;

  // Throws Error if the matrix is not finite, or has no inverse.
  void set_matrix(const Matrix& forward);
  std::array<double, 2> moved(double x, double y) const;

  // From a result's column and row to the source's.
  const std::array<float, 9>& inverse() const { return inverse_; }
  bool is_affine() const { return inverse_[6] == 0 && inverse_[7] == 0 && inverse_[8] == 1; }
  // The pixels of a source that this part of the result reads.
  Rect source_of(const Rect& part, Size source) const;

  Size size;                        // of the result
  Filter filter = Filter::Nearest;  // or bilinear, for uint8 and float32
  std::span<const double> fill;     // for each channel, or one for all

 private:
  Matrix forward_{};
  std::array<float, 9> inverse_{};
};

struct WarpedRow;

// Makes a warp's rows. At the source's edge it blends with the fill as torchvision does.
class Warper {
 public:
  // `source` holds `region` of the whole source. The arguments must outlive this object.
  Warper(const Warp& warp, const Image& source, const Rect& region);

  // `count` pixels of a row, from column `first` in steps of 1 or -1. It is valid until the next call.
  const uint8_t* row(int y, int first, int step, int count);

 private:
  void leave_out_zeros();
  std::pair<int, int> reaching_source(const WarpedRow& row) const;
  void sample(float x, float y, uint8_t* out) const;
  template <typename T>
  void interpolate(float x, float y, T* out) const;
  void shift(int y, int first, int count, uint8_t* out) const;

  const Warp& warp_;
  Image source_;
  Rect region_;
  Image blank_;  // a row of the fill
  Image row_;
  bool only_shifts_;
};

}  // namespace headrace::image
