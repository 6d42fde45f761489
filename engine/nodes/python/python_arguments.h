#pragma once

#include "pipeline/parameters.h"

namespace headrace {

// A Python node's constant keywords, as JSON, and the local files that their texts name.
struct PythonArguments {
  explicit PythonArguments(const Parameters& parameters);

  std::vector<std::string> names;
  std::string json = "{}";
  std::vector<std::string> files;
};

}  // namespace headrace
