#pragma once

#include "function/graph/operation.h"

// Operations in which a value's result depends on the others along an axis. As in NumPy, NaN is the largest
// number.
namespace headrace::fn {

// Sorts along the last axis. Equal values keep their order.
class Sort : public Operation {
 public:
  explicit Sort(bool gives_positions) : gives_positions(gives_positions) {}

  std::string_view name() const override { return gives_positions ? "argsort" : "sort"; }
  TensorType result_type(InputTypes inputs) const override {
    return {gives_positions ? DType::Int64 : inputs[0].dtype, inputs[0].shape};
  }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const bool gives_positions;
};

// Inputs: a sorted vector, and values of its type. Gives where each belongs: before its equals, or after.
class SearchSorted : public Operation {
 public:
  explicit SearchSorted(bool after) : after(after) {}

  std::string_view name() const override { return "searchsorted"; }
  Attributes attributes() const override { return {{"side", after ? "right" : "left"}}; }
  TensorType result_type(InputTypes inputs) const override { return {DType::Int64, inputs[1].shape}; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const bool after;
};

// Running sums or products of int64, float32 or float64.
class Accumulate : public Operation {
 public:
  Accumulate(bool multiplies, int axis) : multiplies(multiplies), axis(axis) {}

  std::string_view name() const override { return multiplies ? "cumprod" : "cumsum"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const bool multiplies;
  const int axis;
};

// Inputs: a vector of int64, the least number of bins, and perhaps a float64 weight for each value.
class Bincount : public ElementOperation {
 public:
  std::string_view name() const override { return "bincount"; }
  TensorType result_type(InputTypes inputs) const override {
    return {inputs.size() > 2 ? DType::Float64 : DType::Int64, {kUnknownSize}};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;
};

}  // namespace headrace::fn
