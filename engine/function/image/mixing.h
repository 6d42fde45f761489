#pragma once

#include "function/builtins/builtin.h"

// The built-ins that mix each example of a batch with the one before it, as torchvision's do.
namespace headrace::fn {

Value trace_mixup(BuiltinCall& call);
Value trace_cutmix(BuiltinCall& call);

}  // namespace headrace::fn
