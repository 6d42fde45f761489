#pragma once

#include <optional>
#include <vector>

#include "function/graph/operation.h"

// What operations have in common when they reason about shapes.
namespace headrace::fn {

// Sizes that are not known yet become `?`. Throws Error for a negative one.
Shape shape_from(const std::vector<Setting>& sizes, Inputs inputs);

// Broadcasts by NumPy's rule. Returns nothing when the shapes do not fit.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);
// Throws Error when the shapes do not fit.
Shape broadcast_all(InputTypes types);
// Whether a `?` might turn out not to fit.
bool broadcast_can_fail(InputTypes types);

// The shape of an input, with ones inserted after its axis of rows so that each row has `element_rank` axes.
Shape aligned(const Shape& rows, int element_rank);
// The same rows, each repeated to fill `element_shape`.
Tensor broadcast_rows(const Tensor& rows, const Shape& element_shape);

std::vector<TensorType> row_types(Inputs inputs);
// A tensor of zeros or of empty texts. A `?` size becomes 0.
Tensor blank(const TensorType& type);

}  // namespace headrace::fn
