#pragma once

#include <optional>
#include <vector>

#include "function/graph/operation.h"

// What operations have in common when they reason about shapes.
namespace headrace::fn {

// A whole-number setting: fixed while tracing, read from one of the operation's int64 scalar inputs, or left
// out.
struct Setting {
  enum class Kind : uint8_t { Absent, Fixed, Input };

  Kind kind = Kind::Absent;
  int64_t value = 0;  // or the input's index

  static Setting fixed(int64_t value) { return {Kind::Fixed, value}; }
  bool is_absent() const { return kind == Kind::Absent; }
  // Nothing for an Input while tracing, when `inputs` is empty.
  std::optional<int64_t> read(Inputs inputs) const;
};

// "3", "input1", or nothing.
std::string to_string(const Setting& setting);
std::string to_string(const std::vector<Setting>& settings);

// Sizes that are not known yet become `?`. Throws Error for a negative one.
Shape shape_from(const std::vector<Setting>& sizes, Inputs inputs);

// NumPy's rule; nothing when the two do not fit.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);
// Throws Error, naming the types.
Shape broadcast_all(InputTypes types);
// Whether a `?` might turn out not to fit.
bool broadcast_can_fail(InputTypes types);

// The shape of an input, with ones inserted after its axis of rows so that each row has `element_rank` axes.
Shape aligned(const Shape& rows, int element_rank);
// The same rows, each repeated to fill `element_shape`.
Tensor broadcast_rows(const Tensor& rows, const Shape& element_shape);

std::vector<TensorType> row_types(Inputs inputs);
// Numbers are zero and bytes values empty; a `?` becomes 0.
Tensor blank(const TensorType& type);

}  // namespace headrace::fn
