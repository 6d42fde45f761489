#pragma once

#include "function/ops/shapes.h"

namespace headrace::fn {

// Moves values along one axis, and those that leave its end come back at its start. Inputs: the tensor, and
// the shift as an int64 scalar.
class Roll : public Operation {
 public:
  explicit Roll(int axis) : axis(axis) {}

  std::string_view name() const override { return "roll"; }
  std::string attributes() const override { return fmt::format("axis={}", axis); }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int axis;
};

}  // namespace headrace::fn
