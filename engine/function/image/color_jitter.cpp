#include "function/image/color_jitter.h"

#include "function/image/image_chain.h"
#include "kernels/image/pixels/color.h"

namespace headrace::fn {

Attributes ColorJitter::attributes() const {
  Attributes ranges;
  for (size_t i = 0; i < amounts.size(); ++i) {
    if (const std::optional<Interval>& range = amounts[i]) ranges.push_back({kProperties[i], range->ends()});
  }
  return ranges;
}

TensorType ColorJitter::result_type(InputTypes inputs) const {
  check_color_image(name(), inputs[0]);
  return inputs[0];
}

Tensor ColorJitter::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  constexpr std::array kAdjustments{image::adjust_brightness, image::adjust_contrast,
                                    image::adjust_saturation, image::adjust_hue};
  const TensorType type = inputs[0].type();
  Tensor result = copy_to_change(inputs[0], result_type({&type, 1}), call);
  const image::Image pixels = image::Image::of(result);

  for (const auto& [property, amount] : draw(call.draws(random_stream))) {
    if (amounts[property]) kAdjustments[property](pixels, amount);
  }
  return result;
}

std::array<ColorJitter::Change, 4> ColorJitter::draw(const Draws& draws) const {
  const auto bits = draws.block(0);
  std::array<Change, 4> changes;
  for (size_t i = 0; i < changes.size(); ++i)
    changes[i] = {i, static_cast<float>(amounts[i].value_or(Interval{}).at(bits[i]))};
  for (size_t i = 1; i < changes.size(); ++i) std::swap(changes[i], changes[draws.below(i + 1, i)]);
  return changes;
}

}  // namespace headrace::fn
