#pragma once

#include <array>
#include <functional>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// Column x of the row reads the source at (slope * x + start), as homogeneous coordinates.
struct WarpedRow {
  static constexpr int kMostLanes = 16;

  std::array<float, 3> slope;
  std::array<float, 3> start;
  int first;
  int step;
  int count;
  bool divides;
  bool interpolates;
};

// The inner loops of warps and blurs, for the best instruction set of this CPU. All sets give the same bits,
// and may write a vector past their output.
struct FilterKernels {
  // `source` holds `region` of the image. `sample` makes the pixels at its edge, and all those of an unusual
  // type.
  void (*warp_row)(const WarpedRow& row, const Image& source, const Rect& region, const uint8_t* fill,
                   const std::function<void(float x, float y, uint8_t* pixel)>& sample, uint8_t* out);

  // Sums of a middle row and the pairs around it. `rows` points at the middle one, and the weights start with
  // its own. Those for uint8 are in units of 2^-15, and the sums between the two passes in units of 2^-6.
  void (*blur_down)(const uint8_t* const* rows, std::span<const int16_t> weights, size_t count, int16_t* out);
  void (*blur_across)(const int16_t* row, int channels, std::span<const int16_t> weights, size_t count,
                      uint8_t* out);
  void (*blur_floats)(const float* const* rows, std::span<const float> weights, size_t count, float* out);
};

const FilterKernels& filter_kernels();

}  // namespace headrace::image
