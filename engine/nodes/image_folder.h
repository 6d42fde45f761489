#pragma once

#include "pipeline/setup.h"

namespace headrace {

// An image_folder's classes, by label. Empty for a flat folder, for a folder that each item names, and for
// any other type of node.
std::vector<std::string> class_names(const NodeSetup& node);

}  // namespace headrace
