#include "function/image/fused_normalize.h"

#include <algorithm>

#include "function/image/image_chain.h"
#include "function/image/random_erasing.h"
#include "function/ops/elementwise.h"
#include "function/ops/layout.h"
#include "kernels/numeric/strided_copy.h"

namespace headrace::fn {
namespace {

constexpr int64_t kBandValues = 3072;

bool erases(const Node& node) { return node.as<RandomErasing>() != nullptr; }

bool halves(const Node& node) {
  const auto* cast = node.as<Elementwise>();
  return cast != nullptr && cast->is(Scalar::Cast) && is_float(cast->instructions()[0].result) &&
         size_of(cast->instructions()[0].result) == 2;
}

bool puts_channels_first(const Node& node) {
  const auto* transpose = node.as<Transpose>();
  return transpose != nullptr && transpose->order == Shape{2, 0, 1};
}

}  // namespace

FusedNormalize::FusedNormalize(std::vector<Node> steps)
    : ElementOperation({.random = std::ranges::any_of(steps, erases)}), steps_(std::move(steps)) {
  for (const Node& step : steps_) {
    name_ += fmt::format("{}{}", name_.empty() ? "" : "+", step.operation->name());
    if (halves(step)) dtype_ = step.as<Elementwise>()->instructions()[0].result;
    channels_first_ = channels_first_ || puts_channels_first(step);
  }
}

bool FusedNormalize::starts_with(const Node& node, const Graph& graph) {
  if (node.as<Normalize>() == nullptr) return false;
  const Shape& shape = graph.types[node.inputs[0]].shape;
  return shape.rank() == 3 && shape[2] != kUnknownSize && (!shape.is_known() || shape.count() > kSmallImage);
}

bool FusedNormalize::can_follow(const std::vector<Node>& steps, const Node& next) {
  if (erases(next)) return steps.size() == 1;
  return (halves(next) && std::ranges::none_of(steps, halves)) ||
         (puts_channels_first(next) && std::ranges::none_of(steps, puts_channels_first));
}

Attributes FusedNormalize::attributes() const {
  Attributes all;
  for (const Node& step : steps_) std::ranges::move(step.operation->attributes(), std::back_inserter(all));
  return all;
}

TensorType FusedNormalize::result_type(InputTypes inputs) const {
  const Shape& shape = inputs[0].shape;
  return {dtype_, channels_first_ ? Shape{shape[2], shape[0], shape[1]} : shape};
}

Tensor FusedNormalize::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const Tensor& x = inputs[0];
  const auto* erasing = steps_[1].as<RandomErasing>();
  const Draws draws = erasing != nullptr ? call.draws(erasing->settings.random_stream) : Draws{};
  const image::Rect erased = erasing != nullptr
                                 ? within(erasing->name(), steps_[1].position,
                                          [&] { return erasing->draw(image::Image::of(x).size, draws); })
                                 : image::Rect{};
  const TensorType type = x.type();
  Tensor result = call.allocate(dtype_, result_type({&type, 1}).shape);
  if (result.count() == 0) return result;

  const int64_t height = type.shape[0];
  const int64_t width = type.shape[1];
  const int64_t channels = type.shape[2];
  const int64_t band = std::max<int64_t>(kBandValues / (width * channels), 1);
  const Tensor floats = Tensor::empty(DType::Float32, {band, width, channels});
  const Tensor staged = dtype_ == DType::Float32 ? floats : Tensor::empty(dtype_, floats.shape());
  const numeric::Loop cast = numeric::find_loop(Scalar::Cast, DType::Float32, dtype_);
  const Normalize& normalize = *steps_[0].as<Normalize>();

  image::CancelCheck cancel;
  for (int64_t top = 0; top < height; top += band, cancel.after(floats.byte_size())) {
    const int64_t pixels = std::min(band, height - top) * width;
    normalize.apply(x, top * width * channels, pixels * channels, false, floats.values<float>().data());
    if (!erased.empty())
      erasing->erase(image::Image::of(floats), static_cast<int>(top), erased, inputs[1], draws);
    const void* const operand = floats.data();
    if (dtype_ != DType::Float32) cast(&operand, staged.data(), pixels * channels);
    std::byte* const out = result.data() + top * width * (channels_first_ ? 1 : channels) * size_of(dtype_);
    if (channels_first_) {
      numeric::StridedCopy(dtype_, {channels, pixels}, {1, channels}, {height * width, 1})(staged.data(),
                                                                                           out);
    } else {
      std::copy_n(staged.data(), pixels * channels * size_of(dtype_), out);
    }
  }
  return result;
}

}  // namespace headrace::fn
