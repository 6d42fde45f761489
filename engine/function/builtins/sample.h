#pragma once

#include "function/builtins/arguments.h"

// A sample is a dict of images, masks, boxes, keypoints and what belongs to the boxes. A geometric built-in
// gives them all the same step, with the same draws.
namespace headrace::fn {

enum class Role : uint8_t { Image, Mask, Masks, Boxes, Keypoints, ByBox, Other };
Role role_of(std::string_view key);

// What differs between the geometric built-ins.
struct Geometry {
  std::function<ImageStepPtr(image::Filter)> step;
  ImageStepPtr mask_step;  // if it is not `step` with the nearest filter
  image::Filter filter = image::Filter::Nearest;
  std::optional<ValueId> matrix;
  bool takes_size = true;
  bool crops = false;
  int64_t mask_fill = 0;
  std::vector<int64_t> flip_order;
};

// Moves `x`, which is an image, a clip or a sample.
Value trace_geometry(BuiltinCall& call, Geometry geometry);
// Its height and width, as int64[2].
ValueId sides_of_sample(const BuiltinCall& call);

}  // namespace headrace::fn
