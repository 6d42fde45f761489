#pragma once

#include "function/builtins/builtin.h"

// The built-ins that move pixels. Each takes one image, or a sample: a dict of images, masks, boxes and what
// belongs to the boxes, which all get the same step with the same draws.
namespace headrace::fn {

Value trace_resize(BuiltinCall& call);
Value trace_center_crop(BuiltinCall& call);
Value trace_random_crop(BuiltinCall& call);
Value trace_random_resized_crop(BuiltinCall& call);
Value trace_random_flip(BuiltinCall& call);

}  // namespace headrace::fn
