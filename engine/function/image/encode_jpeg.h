#pragma once

#include "function/image/image_chain.h"
#include "kernels/image/codecs/jpeg.h"

namespace headrace::fn {

// Inputs: an image, and the quality as int64.
class EncodeJpeg final : public ElementOperation {
 public:
  EncodeJpeg() : ElementOperation({.heavy = true}) {}

  std::string_view name() const override { return "encode_jpeg"; }
  TensorType result_type(InputTypes inputs) const override {
    if (check_color_image(name(), inputs[0]) == 4)
      fail("encode_jpeg: a JPEG has no fourth channel. Write x[:, :, :3].");
    return {DType::Bytes, {}};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    const TensorType type = inputs[0].type();
    result_type({&type, 1});
    const int64_t quality = inputs[1].values<int64_t>()[0];
    if (quality < 1 || quality > 100) fail("encode_jpeg: quality must be from 1 to 100, not {}.", quality);
    return Tensor::scalar(Bytes(image::encode_jpeg(image::Image::of(inputs[0]), static_cast<int>(quality))));
  }
};

}  // namespace headrace::fn
