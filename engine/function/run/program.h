#pragma once

#include "function/function.h"
#include "function/trace/trace.h"

namespace headrace::fn {

// Optimises and plans a trace, as far as the options ask for that.
std::shared_ptr<const Program> compile(Trace trace, SignaturePtr input, const FunctionOptions& options);

}  // namespace headrace::fn
