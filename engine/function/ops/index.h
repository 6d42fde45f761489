#pragma once

#include "function/ops/shapes.h"

namespace headrace::fn {

// One entry between the brackets of `x[...]`. Those that are not NewAxis take the axes of x in turn, and all
// of them.
struct IndexItem {
  enum class Kind : uint8_t { Slice, Pick, NewAxis };

  Kind kind = Kind::Slice;
  Setting start;  // for a Pick, the position; as an input it is int64 or uint8, of any shape
  Setting stop;
  Setting step;
};

// NumPy's indexing. Inputs: the tensor, then whatever the items read.
class Index : public Operation {
 public:
  // `picks_first` puts the axes of the picks in front, as NumPy does when something stands between them.
  Index(std::vector<IndexItem> items, bool picks_first) : items(std::move(items)), picks_first(picks_first) {}

  std::string_view name() const override { return "index"; }
  Attributes attributes() const override;
  Traits traits() const override;
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes inputs) const override;
  bool shape_depends_on(size_t input) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;

  const std::vector<IndexItem> items;
  const bool picks_first;
};

// A copy of the tensor in which the indexed part is replaced by the last input.
class Assign : public Index {
 public:
  using Index::Index;

  std::string_view name() const override { return "assign"; }
  Traits traits() const override { return {}; }
  TensorType result_type(InputTypes inputs) const override;
  bool can_fail(InputTypes /*inputs*/) const override { return true; }
  bool may_overwrite(size_t input) const override { return input == 0; }
  Tensor run(Inputs inputs, const Invocation& call) const override;
};

// Inputs: a mask, and the tensor whose axes it covers from `first_axis` on. Gives the positions of the true
// values along one of the mask's axes.
class TruePositions : public ElementOperation {
 public:
  TruePositions(int first_axis, int mask_axis)
      : ElementOperation({.ragged = true}), first_axis(first_axis), mask_axis(mask_axis) {}

  std::string_view name() const override { return "true_positions"; }
  Attributes attributes() const override { return {{"axis", fmt::format("{}+{}", first_axis, mask_axis)}}; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;

  const int first_axis;
  const int mask_axis;
};

// Some of a text's bytes, sharing its memory. Inputs: a bytes scalar, then whatever the bounds read.
class SliceText : public Operation {
 public:
  SliceText(Setting start, Setting stop) : start(start), stop(stop) {}

  std::string_view name() const override { return "slice_text"; }
  Attributes attributes() const override {
    return {Attribute::unlabelled("subscript", fmt::format("[{}:{}]", to_string(start), to_string(stop)))};
  }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  bool shape_depends_on(size_t input) const override { return input > 0; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Setting start;
  const Setting stop;
};

// Passes a tensor on if its first axis has this size, for unpacking.
class RequireLength : public Operation {
 public:
  explicit RequireLength(int64_t length) : length(length) {}

  std::string_view name() const override { return "require_length"; }
  Attributes attributes() const override { return {Attribute::unlabelled("length", length)}; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const int64_t length;
};

// What Python's slice of a sequence of `size` items takes. Throws Error for a step of zero.
struct SliceRange {
  int64_t first;
  int64_t step;
  int64_t count;
};
SliceRange resolve_slice(std::optional<int64_t> start, std::optional<int64_t> stop, int64_t step,
                         int64_t size);

}  // namespace headrace::fn
