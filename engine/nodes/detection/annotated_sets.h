#pragma once

#include "nodes/detection/data_sets.h"

namespace headrace::data_sets {

// A source for detection data. Its paths are absolute.
struct AnnotatedSet {
  std::string type;
  std::string name;  // the part of the data, such as train; empty if nothing tells
  std::string path;
  std::string images;  // of a coco node, if they are not beside the file
  Settings settings;
};

// The sources for the YOLO data.yaml among these files, or else for the COCO files.
std::vector<AnnotatedSet> annotated_sets(const Files& files);

}  // namespace headrace::data_sets
