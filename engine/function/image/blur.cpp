#include "function/image/blur.h"

namespace headrace::fn {

TensorType GaussianBlur::result_type(InputTypes inputs) const {
  const TensorType& type = inputs[0];
  if (type.dtype != DType::UInt8 && type.dtype != DType::Float32)
    fail("gaussian_blur: x must be uint8 or float32, not {}. Write float32(x).", to_string(type));
  const auto fits = [](int64_t side, int taps) { return side == kUnknownSize || side > taps / 2; };
  if (!fits(type.shape[0], kernel.height) || !fits(type.shape[1], kernel.width))
    fail("gaussian_blur: each side must be longer than half of kernel_size, but x is {}.", to_string(type));
  return type;
}

std::array<image::BlurWeights, 2> GaussianBlur::weights(const Tensor& sigma) const {
  const double width = sigma.values<double>()[0];
  if (!(width > 0)) fail("gaussian_blur: sigma must be above 0, not {}.", width);
  return {image::BlurWeights(kernel.height / 2, width), image::BlurWeights(kernel.width / 2, width)};
}

Tensor GaussianBlur::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const TensorType type = inputs[0].type();
  Tensor result = call.allocate(type.dtype, result_type({&type, 1}).shape);
  const auto [down, across] = weights(inputs[1]);
  image::blur(image::Image::of(inputs[0]), down, across, image::Image::of(result));
  return result;
}

}  // namespace headrace::fn
