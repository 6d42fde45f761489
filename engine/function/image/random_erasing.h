#pragma once

#include "function/image/steps.h"

namespace headrace::fn {

// Overwrites a random rectangle of some images (Zhong et al., 2020), chosen as torchvision does. Inputs: the
// image, and a row of values of its type: one, one for each channel, or those that noise is picked from.
class RandomErasing final : public ElementOperation {
 public:
  // Value `i` of the image takes sixteen bits of block `kFirstNoiseBlock + i / 8`, modulo kNoiseLevels.
  static constexpr uint64_t kFirstNoiseBlock = 16;
  static constexpr int kNoiseLevels = 4096;

  struct Settings {
    double probability = 0;
    Interval scale;
    Interval ratio;  // of height to width
    bool noise = false;
    uint64_t random_stream = 0;
  };

  explicit RandomErasing(const Settings& settings) : ElementOperation({.random = true}), settings(settings) {}

  std::string_view name() const override { return "random_erasing"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override;
  bool may_overwrite(size_t input) const override { return input == 0; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  // Draws the rectangle to erase, which is empty for an image that is left alone.
  image::Rect draw(image::Size size, const Draws& draws) const;
  // Erases what `band` has of that part. It holds the image's rows from `top` on, and is packed.
  void erase(const image::Image& band, int top, const image::Rect& part, const Tensor& values,
             const Draws& draws) const;
  // kNoiseLevels equally likely float32 values, which together have a standard normal distribution.
  static Tensor noise_levels();

  const Settings settings;
};

}  // namespace headrace::fn
