#pragma once

#include "function/image/image_chain.h"
#include "kernels/image/pixels/blur.h"

namespace headrace::fn {

// Inputs: an image of uint8 or float32, and sigma as float64.
class GaussianBlur final : public ElementOperation {
 public:
  explicit GaussianBlur(image::Size kernel) : ElementOperation({.heavy = true}), kernel(kernel) {}

  std::string_view name() const override { return "gaussian_blur"; }
  Attributes attributes() const override { return {{"kernel_size", Shape{kernel.width, kernel.height}}}; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  // Down and across. Throws Error unless sigma is positive.
  std::array<image::BlurWeights, 2> weights(const Tensor& sigma) const;

  const image::Size kernel;
};

}  // namespace headrace::fn
