#pragma once

#include "function/image/steps.h"

namespace headrace::fn {

// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
class ColorJitter final : public ElementOperation {
 public:
  static constexpr std::array<std::string_view, 4> kProperties{"brightness", "contrast", "saturation", "hue"};
  // By property; one that has none is left alone.
  using Amounts = std::array<std::optional<Interval>, kProperties.size()>;

  ColorJitter(const Amounts& amounts, uint64_t random_stream)
      : ElementOperation({.random = true, .heavy = true}), amounts(amounts), random_stream(random_stream) {}

  std::string_view name() const override { return "color_jitter"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes inputs) const override;
  bool may_overwrite(size_t /*input*/) const override { return true; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  // A property and its amount, for each property in the order that they apply to one image.
  using Change = std::pair<size_t, float>;
  std::array<Change, 4> draw(const Draws& draws) const;

  const Amounts amounts;
  const uint64_t random_stream;
};

}  // namespace headrace::fn
