#include "function/image/color_jitter.h"

#include "core/text.h"
#include "function/image/image_chain.h"
#include "kernels/image/color.h"

namespace headrace::fn {

std::string ColorJitter::attributes() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < amounts_.size(); ++i) {
    if (amounts_[i])
      parts.push_back(fmt::format("{}=[{},{}]", kProperties[i], amounts_[i]->low, amounts_[i]->high));
  }
  return join(parts, " ");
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

  const Draws draws = call.draws(random_stream_);
  std::array<size_t, 4> order{0, 1, 2, 3};
  for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[draws.below(i + 1, i)]);
  const auto bits = draws.block(0);
  for (const size_t i : order) {
    if (amounts_[i]) kAdjustments[i](pixels, static_cast<float>(amounts_[i]->at(bits[i])));
  }
  return result;
}

}  // namespace headrace::fn
