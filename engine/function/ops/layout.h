#pragma once

#include "function/ops/shapes.h"

// Operations that arrange values without computing new ones.
namespace headrace::fn {

// The size of one axis.
class SizeOf : public Operation {
 public:
  explicit SizeOf(int axis) : axis(axis) {}

  std::string_view name() const override { return "size"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Int64, {}}; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int axis;
};

// A view with other sizes. One of them may be -1, which takes what is left.
class Reshape : public Operation {
 public:
  explicit Reshape(std::vector<Setting> sizes) : sizes(std::move(sizes)) {}

  std::string_view name() const override { return "reshape"; }
  Attributes attributes() const override { return {Attribute::unlabelled("sizes", sizes)}; }
  TensorType result_type(InputTypes inputs) const override { return type_given(inputs[0], {}); }
  bool can_fail(InputTypes inputs) const override { return inputs.size() > 1 || !inputs[0].shape.is_known(); }
  bool shape_depends_on(size_t input) const override { return input > 0; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const std::vector<Setting> sizes;

 private:
  TensorType type_given(const TensorType& from, Inputs inputs) const;
};

// A view with one more axis, of size 1.
class InsertAxis : public Operation {
 public:
  explicit InsertAxis(int axis) : axis(axis) {}

  std::string_view name() const override { return "insert_axis"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int axis;
};

// Repeats a scalar. The other inputs are the sizes.
class Fill : public Operation {
 public:
  explicit Fill(std::vector<Setting> sizes) : sizes(std::move(sizes)) {}

  std::string_view name() const override { return "fill"; }
  Attributes attributes() const override { return {Attribute::unlabelled("sizes", sizes)}; }
  TensorType result_type(InputTypes inputs) const override {
    return {inputs[0].dtype, shape_from(sizes, {})};
  }
  bool shape_depends_on(size_t input) const override { return input > 0; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const std::vector<Setting> sizes;
};

// A dummy value, for a branch that must give one although it is never read.
class Placeholder : public Operation {
 public:
  explicit Placeholder(const TensorType& type) : type_(type) {}

  std::string_view name() const override { return "placeholder"; }
  Attributes attributes() const override { return {Attribute::unlabelled("type", to_string(type_))}; }
  TensorType result_type(InputTypes /*inputs*/) const override { return type_; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs /*inputs*/, const Invocation& /*call*/) const override {
    return blank({type_.dtype, type_.shape.with_leading(1)});
  }

 private:
  TensorType type_;
};

// The epoch under way. It counts as random, since it too makes each epoch different.
class Epoch : public Operation {
 public:
  std::string_view name() const override { return "epoch"; }
  Traits traits() const override { return {.random = true}; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Int64, {}}; }
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs /*inputs*/, const Invocation& call) const override {
    return Tensor::of<int64_t>({1}, {call.epoch});
  }
};

class Transpose : public Operation {
 public:
  explicit Transpose(const Shape& order) : order(order) {}

  std::string_view name() const override { return "transpose"; }
  Attributes attributes() const override { return {Attribute::unlabelled("order", order)}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes /*inputs*/) const override { return false; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Shape order;  // the input's axis for each of the result's
};

class Concatenate : public Operation {
 public:
  explicit Concatenate(int axis) : axis(axis) {}

  std::string_view name() const override { return "concatenate"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int axis;
};

// Inputs: the tensor, the scalar to pad with, then the widths: before and after, for each axis in turn.
class Pad : public Operation {
 public:
  explicit Pad(std::vector<Setting> widths) : widths(std::move(widths)) {}

  std::string_view name() const override { return "pad"; }
  Attributes attributes() const override { return {Attribute::unlabelled("widths", widths)}; }
  TensorType result_type(InputTypes inputs) const override { return type_given(inputs[0], {}); }
  bool shape_depends_on(size_t input) const override { return input > 0; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const std::vector<Setting> widths;

 private:
  TensorType type_given(const TensorType& from, Inputs inputs) const;
};

}  // namespace headrace::fn
