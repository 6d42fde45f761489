#pragma once

#include "cuda/codegen/blueprint.h"

namespace headrace::cuda {

// Divides a program between the CPU and the GPU. Values cross once, to the GPU: a step that must stay on the
// CPU keeps there all that it is computed from.
Blueprint split(std::shared_ptr<const Program> program);

}  // namespace headrace::cuda
