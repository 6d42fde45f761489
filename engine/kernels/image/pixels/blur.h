#pragma once

#include <vector>

#include "kernels/image/pixels/image.h"

namespace headrace::image {

// Half of a Gaussian kernel, from its middle weight out.
struct BlurWeights {
  BlurWeights(int radius, double sigma);

  std::vector<float> exact;
  std::vector<int16_t> fixed;  // in units of 2^-15, and without the zeros at its end
};

// Blurs an image of uint8 or float32 into another, down and then across. The edges are reflected, so each
// side must be longer than its radius.
void blur(const Image& image, const BlurWeights& down, const BlurWeights& across, const Image& out);

}  // namespace headrace::image
