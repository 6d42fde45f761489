#pragma once

#include <string_view>

#include "formats/annotations/objects.h"

namespace headrace::yolo {

// Boxes and keypoints are in shares of their image's sides.
struct Labels : Objects {
  // Adds an image with the objects in this label file. Throws Error, and then adds nothing.
  void add_image(std::string_view text);

  int64_t classes = 0;          // or 0, if any label will do
  int64_t keypoint_values = 3;  // in the file: with or without visibility
  std::vector<float> points;    // x, y and visibility
};

// Where an image's labels are: its last `images` folder becomes `labels`, and its extension `txt`.
std::string label_path(std::string image);

}  // namespace headrace::yolo
