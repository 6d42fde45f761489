#pragma once

#include "kernels/numeric/strided_copy.h"

namespace headrace::numeric {

using PlaneCopy = void (*)(const StridedCopy::Axis* axes, size_t item, const std::byte* from, std::byte* to);

// A copy that rearranges small items within vectors, if the two axes suit one: a transposition, or a flip or
// a step along them. Else null.
PlaneCopy find_shuffled_copy(size_t item, const StridedCopy::Axis* axes);

}  // namespace headrace::numeric
