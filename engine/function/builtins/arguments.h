#pragma once

#include "function/builtins/builtin_list.h"
#include "function/image/steps.h"

// Kinds of argument that several families of built-ins take.
namespace headrace::fn {

// An axis of a tensor of this rank; negative ones count from the end.
int axis_argument(const BuiltinCall& call, std::string_view parameter, int rank);
// One axis, a list of them, or None for all: as a bit for each.
unsigned axes_argument(const BuiltinCall& call, std::string_view parameter, int rank);
// One size or a list of them. Those that depend on the data are appended to `inputs`.
std::vector<Setting> sizes_argument(const BuiltinCall& call, std::string_view parameter,
                                    std::vector<ValueId>& inputs, std::string_view what = "a size");
// A tensor of rank 0, cast to `dtype`.
ValueId scalar_argument(const BuiltinCall& call, std::string_view parameter, DType dtype);
// One integer, cast to int64. A literal must not be negative.
ValueId count_argument(const BuiltinCall& call, std::string_view parameter);
// A tensor of integers, cast to int64.
ValueId integers_argument(const BuiltinCall& call, std::string_view parameter);

// Turns a path as a function writes it into one to open.
using FileLocator = std::function<std::string(std::string_view name)>;
FileLocator file_locator(const FunctionOptions& options);

// `x`, as one image.
ValueId image_argument(const BuiltinCall& call);
// Whether four axes are frames of decoded video, and not a batch.
bool is_clip(const Builder& builder, const Value& value);
// Applies a step to `x`, which is one image, or to each frame of a clip with the same draws.
Value for_each_frame(const BuiltinCall& call, const std::function<ValueId(ValueId image)>& step);
// `value` as one image, which messages call `what`.
ValueId as_image(const BuiltinCall& call, const Value& value, std::string_view what);

Interval interval_argument(const BuiltinCall& call, std::string_view parameter, Interval allowed,
                           std::string_view expected);
// `p`, as a probability.
double probability_argument(const BuiltinCall& call);
// `scale`, as shares of an image's area.
Interval scale_argument(const BuiltinCall& call);

// Traces a call of another built-in.
Value call_builtin(const BuiltinCall& call, std::string_view name, std::vector<Value> arguments);

}  // namespace headrace::fn
