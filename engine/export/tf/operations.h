#pragma once

#include <span>

#include "export/tf/code.h"
#include "function/graph/operation.h"

namespace headrace::tf {

// An operation as TensorFlow code; for an effect, a statement or nothing. Throws Untranslated.
Code translate(const fn::Operation& operation, std::span<const Code> inputs, const TensorType& result);

}  // namespace headrace::tf
