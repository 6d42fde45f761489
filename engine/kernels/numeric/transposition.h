#pragma once

#include "kernels/numeric/strided_copy.h"

namespace headrace::numeric {

using PlaneCopy = void (*)(const StridedCopy::Axis* axes, size_t item, const std::byte* from, std::byte* to);

// A faster way to copy along these two axes, if the source is contiguous along the first and the target along
// the second, as between channels last and channels first. Else null.
PlaneCopy find_transposition(size_t item, const StridedCopy::Axis* axes);

}  // namespace headrace::numeric
