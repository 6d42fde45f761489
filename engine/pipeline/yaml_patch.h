#pragma once

#include "pipeline/value.h"

namespace headrace {

// Text that parses to the map `wanted`, and differs as little as it can from `text`, which parsed to
// `parsed`.
std::string patch_yaml(const std::string& text, const Value& parsed, const Value& wanted);

}  // namespace headrace
