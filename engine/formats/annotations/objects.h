#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/memory.h"

namespace headrace {

// The objects in a set of images, in the order of the images.
struct Objects {
  using Box = std::array<float, 4>;  // x1, y1, x2, y2

  int64_t first(int64_t image) const { return image == 0 ? 0 : ends[image - 1]; }
  int64_t count(int64_t image) const { return ends[image] - first(image); }

  std::vector<int64_t> ends;  // by image
  std::vector<Box> boxes;
  std::vector<int64_t> labels;
  std::vector<std::string> class_names;  // by label
  int64_t keypoints = 0;                 // for each object
  std::vector<std::string> warnings;
  MemoryCharge charge;
};

inline constexpr int64_t kMaxKeypoints = 10'000;

}  // namespace headrace
