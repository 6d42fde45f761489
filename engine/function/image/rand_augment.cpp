#include "function/image/rand_augment.h"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "function/image/image_chain.h"

namespace headrace::fn {
namespace {

using image::Augmentation;
using Kind = Augmentation::Kind;

// These are in the order of RandAugment::kNames.
enum class Choice : uint8_t {
  Identity,
  ShearX,
  ShearY,
  TranslateX,
  TranslateY,
  Rotate,
  Brightness,
  Color,
  Contrast,
  Sharpness,
  Posterize,
  Solarize,
  AutoContrast,
  Equalize,
};

// From 0 at magnitude 0 to `most` at the top. It rounds as torch.linspace does, which works in float32 from
// the nearer end.
double strength(double most, int magnitude) {
  constexpr int kTop = RandAugment::kTopMagnitude;
  const auto end = static_cast<float>(most);
  const double step = end / kTop;
  return static_cast<float>(magnitude < kTop / 2 ? step * magnitude : end - step * (kTop - magnitude));
}

// Anticlockwise, about the middle.
std::array<double, 6> rotation(double degrees, image::Size size) {
  const double cos = std::cos(degrees * std::numbers::pi / 180);
  const double sin = std::sin(degrees * std::numbers::pi / 180);
  const double x = size.width / 2.0;
  const double y = size.height / 2.0;
  return {cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y};
}

}  // namespace

Attributes RandAugment::attributes() const {
  std::vector<std::string_view> names;
  names.reserve(settings.choices.size());
  for (const int choice : settings.choices) names.push_back(kNames.at(choice));
  return {
      {"num_ops", settings.count},
      {"magnitude", settings.magnitude.value_or(kTopMagnitude)},
      {"fill", std::vector<int64_t>(settings.fill.begin(), settings.fill.end())},
      {"method", std::string(settings.is_bilinear ? "bilinear" : "nearest"),
       settings.is_bilinear ? "{1}" : ""},
      {"ops", fmt::to_string(fmt::join(names, ",")), std::ranges::equal(names, kNames) ? "" : "ops=[{1}]"}};
}

TensorType RandAugment::result_type(InputTypes inputs) const {
  const int64_t channels = check_color_image(name(), inputs[0]);
  if (settings.fill.size() > 1 && channels != kUnknownSize && channels != std::ssize(settings.fill))
    fail("{}: fill has {} levels, but x is {}. Give one, or one for each channel.", name(),
         settings.fill.size(), to_string(inputs[0]));
  return inputs[0];
}

Augmentation RandAugment::draw(int turn, image::Size size, const Draws& draws) const {
  const auto bits = draws.block(turn);
  const int choice = settings.choices[random_offset(static_cast<int>(settings.choices.size()) - 1, bits[0])];
  const bool is_wide = !settings.magnitude;
  const int magnitude = settings.magnitude.value_or(random_offset(kTopMagnitude, bits[2]));
  const double shear = is_wide ? 0.99 : 0.3;
  const auto up_to = [&](double most) { return (bits[1] % 2 == 0 ? 1 : -1) * strength(most, magnitude); };
  const auto shift = [&](int side) { return std::trunc(up_to(is_wide ? 32 : 150.0 / 331.0 * side)); };
  const auto factor = static_cast<float>(1 + up_to(is_wide ? 0.99 : 0.9));
  const auto warp = [&](const std::array<double, 6>& matrix) {
    Augmentation change = Augmentation::warp(matrix);
    change.amount = settings.is_bilinear ? 1 : 0;
    return change;
  };
  switch (static_cast<Choice>(choice)) {
    case Choice::Identity:
      break;
    case Choice::ShearX:
      return warp({1, up_to(shear), 0, 0, 1, 0});
    case Choice::ShearY:
      return warp({1, 0, 0, up_to(shear), 1, 0});
    case Choice::TranslateX:
      return warp({1, 0, -shift(size.width), 0, 1, 0});
    case Choice::TranslateY:
      return warp({1, 0, 0, 0, 1, -shift(size.height)});
    case Choice::Rotate:
      return warp(rotation(up_to(is_wide ? 135 : 30), size));
    case Choice::Brightness:
      return {Kind::Brightness, factor};
    case Choice::Color:
      return {Kind::Saturation, factor};
    case Choice::Contrast:
      return {Kind::Contrast, factor};
    case Choice::Sharpness:
      return {Kind::Sharpness, factor};
    case Choice::Posterize:
      return {Kind::Posterize, static_cast<float>(8 - std::round(strength(is_wide ? 6 : 4, magnitude)))};
    case Choice::Solarize:
      return {Kind::Solarize, static_cast<float>(255 - strength(255, magnitude))};
    case Choice::AutoContrast:
      return {Kind::AutoContrast};
    case Choice::Equalize:
      return {Kind::Equalize};
  }
  return {};
}

image::FillColor RandAugment::fill_color() const {
  image::FillColor color{};
  for (size_t channel = 0; channel < color.size(); ++channel)
    color[channel] = settings.fill[channel % settings.fill.size()];
  return color;
}

Tensor RandAugment::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const TensorType type = inputs[0].type();
  Tensor result = copy_to_change(inputs[0], result_type({&type, 1}), call);
  const image::Image pixels = image::Image::of(result);
  const Draws draws = call.draws(settings.random_stream);
  for (int turn = 0; turn < settings.count; ++turn)
    image::augment(pixels, draw(turn, pixels.size, draws), fill_color());
  return result;
}

}  // namespace headrace::fn
