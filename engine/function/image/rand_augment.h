#pragma once

#include <optional>
#include <vector>

#include "function/image/steps.h"
#include "kernels/image/pixels/augment.h"

namespace headrace::fn {

// Applies a few operations, each drawn from a list, at one magnitude (Cubuk et al., 2020). The operations and
// the meaning of the magnitude are torchvision's. TrivialAugment (Müller and Hutter, 2021) draws the
// magnitude too, from wider ranges.
class RandAugment final : public ElementOperation {
 public:
  // A seed's draws depend on this order.
  static constexpr std::array<std::string_view, 14> kNames{
      "identity", "shear_x",  "shear_y",   "translate_x", "translate_y", "rotate",        "brightness",
      "color",    "contrast", "sharpness", "posterize",   "solarize",    "auto_contrast", "equalize"};
  static constexpr int kTopMagnitude = 30;

  struct Settings {
    int count = 0;
    std::optional<int> magnitude;  // none for TrivialAugment
    std::vector<int> choices;      // places in kNames
    std::vector<uint8_t> fill;     // one level, or one for each channel
    bool is_bilinear = false;
    uint64_t random_stream = 0;
  };

  explicit RandAugment(Settings settings)
      : ElementOperation({.random = true, .heavy = true}), settings(std::move(settings)) {}

  std::string_view name() const override { return settings.magnitude ? "rand_augment" : "trivial_augment"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override;
  bool may_overwrite(size_t /*input*/) const override { return true; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  // Draws an image's operation number `turn`.
  image::Augmentation draw(int turn, image::Size size, const Draws& draws) const;
  image::FillColor fill_color() const;

  const Settings settings;
};

}  // namespace headrace::fn
