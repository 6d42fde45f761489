#pragma once

#include "pipeline/descriptor.h"

namespace headrace {

const Catalogue& builtin_catalogue();

}  // namespace headrace
