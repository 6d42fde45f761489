#pragma once

#include "function/builtins/builtin.h"
#include "function/ops/shapes.h"

// Kinds of argument that several families of built-ins take.
namespace headrace::fn {

// An axis of a tensor of this rank; negative ones count from the end.
int axis_argument(const BuiltinCall& call, std::string_view parameter, int rank);
// One axis, a list of them, or None for all: as a bit for each.
unsigned axes_argument(const BuiltinCall& call, std::string_view parameter, int rank);
// One size or a list of them. Those that depend on the data are appended to `inputs`.
std::vector<Setting> sizes_argument(const BuiltinCall& call, std::string_view parameter,
                                    std::vector<ValueId>& inputs);
// A tensor of rank 0, cast to `dtype`.
ValueId scalar_argument(const BuiltinCall& call, std::string_view parameter, DType dtype);
// A tensor of integers, cast to int64.
ValueId integers_argument(const BuiltinCall& call, std::string_view parameter);

}  // namespace headrace::fn
