#pragma once

#include "function/graph/operation.h"

namespace headrace::fn {

// Moves values along one axis, and those that leave its end come back at its start. Inputs: the tensor, and
// the shift as an int64 scalar.
class Roll : public Operation {
 public:
  explicit Roll(int axis) : axis(axis) {}

  std::string_view name() const override { return "roll"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int axis;
};

// Rolls one rectangle of a batch of images by one image. Inputs: the batch, then as int64 scalars the
// rectangle's start and stop along `axis` and along the next, which must lie within the images.
class RollPatch : public ElementOperation {
 public:
  explicit RollPatch(int axis) : axis(axis) {}

  std::string_view name() const override { return "roll_patch"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  const int axis;
};

}  // namespace headrace::fn
