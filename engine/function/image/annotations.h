#pragma once

#include "function/image/image_chain.h"

// What goes with an image through a crop, resize or flip: its masks, boxes, keypoints and labels.
namespace headrace::fn {

// The height and width that a recipe would give, as int64[2], found without touching a pixel. Its inputs are
// those of that recipe's chain. With an empty recipe it measures an image.
class ImageSize final : public Operation {
 public:
  explicit ImageSize(Recipe recipe) : recipe_(std::move(recipe)) {}

  std::string_view name() const override { return "sides"; }
  Attributes attributes() const override;
  Traits traits() const override;
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::Int64, {2}}; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  Recipe recipe_;
};

// Takes boxes where a step takes their image; a crop also clips them. Inputs: float32 boxes as rows of x1,
// y1, x2, y2, the image's sides before the step, the step's own, and then perhaps the image's file, which is
// looked at only if a box lies outside the image.
class MoveBoxes final : public Operation {
 public:
  explicit MoveBoxes(Recipe::Link link) : link_(std::move(link)) {}

  std::string_view name() const override { return "move_boxes"; }
  Attributes attributes() const override;
  Traits traits() const override { return {.random = link_.step->random(), .by_row = true}; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  Recipe::Link link_;
};

// The same for rows of x, y and perhaps visibility, which becomes 0 for a point that leaves the image. A flip
// also puts the points in `flip_order`, unless that is empty.
class MoveKeypoints final : public Operation {
 public:
  MoveKeypoints(Recipe::Link link, std::vector<int64_t> flip_order)
      : link_(std::move(link)), flip_order_(std::move(flip_order)) {}

  std::string_view name() const override { return "move_keypoints"; }
  Attributes attributes() const override;
  Traits traits() const override { return {.random = link_.step->random(), .by_row = true}; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  Recipe::Link link_;
  std::vector<int64_t> flip_order_;
};

// Keeps the rows whose box is at least a pixel wide and high. Inputs: the rows, and the boxes.
class VisibleRows final : public ElementOperation {
 public:
  // The names are for messages.
  VisibleRows(std::string builtin, std::string key) : builtin_(std::move(builtin)), key_(std::move(key)) {}

  std::string_view name() const override { return "visible_rows"; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

 private:
  std::string builtin_;
  std::string key_;
};

// Decodes a label map to the numbers that the file stores, as [height, width].
class DecodeMask final : public ElementOperation {
 public:
  DecodeMask(DType dtype, bool orient) : ElementOperation({.heavy = true}), dtype_(dtype), orient_(orient) {}

  std::string_view name() const override { return "decode_mask"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes /*inputs*/) const override {
    return {dtype_, {kUnknownSize, kUnknownSize}};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

 private:
  DType dtype_;
  bool orient_;
};

}  // namespace headrace::fn
