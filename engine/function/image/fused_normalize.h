#pragma once

#include "function/graph/graph.h"

namespace headrace::fn {

// A normalize and the steps after it, done a few rows at a time so that the float32 image never leaves the
// first-level cache. Those steps may be a random_erasing, and then a cast to half precision and a transpose
// to channels first. Inputs: the image, and the erasing's values.
class FusedNormalize final : public ElementOperation {
 public:
  explicit FusedNormalize(std::vector<Node> steps);

  // Whether the node could be the first step. Small images gain nothing, as they stay in the cache anyway.
  static bool starts_with(const Node& node, const Graph& graph);
  static bool can_follow(const std::vector<Node>& steps, const Node& next);

  // The steps as they were traced, which the CUDA back end lowers one by one.
  const std::vector<Node>& steps() const { return steps_; }

  std::string_view name() const override { return name_; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override;
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

 private:
  std::vector<Node> steps_;
  std::string name_;
  DType dtype_ = DType::Float32;
  bool channels_first_ = false;
};

}  // namespace headrace::fn
