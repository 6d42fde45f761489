#pragma once

#include "function/builtins/builtin.h"
#include "function/image/steps.h"

// Kinds of argument that several image built-ins take.
namespace headrace::fn {

// `x`, as one image.
ValueId image_argument(const BuiltinCall& call);
// `value` as one image, which messages call `what`.
ValueId as_image(const BuiltinCall& call, const Value& value, std::string_view what);

Interval interval_argument(const BuiltinCall& call, std::string_view parameter, Interval allowed,
                           std::string_view expected);
// `p`
double probability_argument(const BuiltinCall& call);
// `scale`, as shares of an image's area.
Interval scale_argument(const BuiltinCall& call);

}  // namespace headrace::fn
