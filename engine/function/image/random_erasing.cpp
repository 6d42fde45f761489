#include "function/image/random_erasing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "function/image/image_chain.h"

namespace headrace::fn {
namespace {

// `first` is the place of `out[0]` in the image.
template <typename T>
void fill_with_noise(std::span<T> out, uint64_t first, const T* levels, const Draws& draws) {
  std::array<uint32_t, 4> bits{};
  for (uint64_t i = first; i < first + out.size(); ++i) {
    if (i == first || i % 8 == 0) bits = draws.block(RandomErasing::kFirstNoiseBlock + i / 8);
    out[i - first] = levels[(bits[i % 8 / 2] >> (i % 2 * 16)) % RandomErasing::kNoiseLevels];
  }
}

}  // namespace

Attributes RandomErasing::attributes() const {
  return {{"p", settings.probability},
          {"scale", settings.scale.ends()},
          {"ratio", settings.ratio.ends()},
          Attribute::flag("noise", settings.noise)};
}

TensorType RandomErasing::result_type(InputTypes inputs) const {
  const TensorType& type = inputs[0];
  const int64_t channels = type.shape.rank() == 3 ? type.shape[2] : 1;
  const int64_t values = inputs[1].shape[0];
  if (!settings.noise && values != 1 && values != channels && channels != kUnknownSize)
    fail("random_erasing: value has {} numbers, but x is {}. Give one, or one for each channel.", values,
         to_string(type));
  return type;
}

image::Rect RandomErasing::draw(image::Size size, const Draws& draws) const {
  constexpr int kAttempts = 10;
  if (draws.uniform(0) >= settings.probability) return {};
  const Interval log_ratio{std::log(settings.ratio.low), std::log(settings.ratio.high)};
  for (int attempt = 1; attempt <= kAttempts; ++attempt) {
    const auto bits = draws.block(attempt);
    const double area = static_cast<double>(size.pixels()) * settings.scale.at(bits[0]);
    const double ratio = std::exp(log_ratio.at(bits[1]));
    const int height = round_to_pixels(std::sqrt(area * ratio));
    const int width = round_to_pixels(std::sqrt(area / ratio));
    if (height < size.height && width < size.width)
      return {random_offset(size.height - height, bits[2]), random_offset(size.width - width, bits[3]),
              height, width};
  }
  return {};
}

void RandomErasing::erase(const image::Image& band, int top, const image::Rect& part, const Tensor& values,
                          const Draws& draws) const {
  const size_t channels = band.channels;
  const size_t bytes = part.width * band.pixel_bytes();
  image::CancelCheck cancel;
  for (int y = std::max(part.top, top); y < std::min(part.bottom(), top + band.size.height);
       ++y, cancel.after(bytes)) {
    std::byte* const out = band.row<std::byte>(y - top) + part.left * band.pixel_bytes();
    if (settings.noise) {
      visit_dtype(band.dtype, [&]<typename T>(std::type_identity<T>) {
        if constexpr (!std::is_integral_v<T> && !std::is_same_v<T, BytesView>) {
          fill_with_noise<T>({reinterpret_cast<T*>(out), part.width * channels},
                             (int64_t{y} * band.size.width + part.left) * channels, values.values<T>().data(),
                             draws);
        }
      });
      continue;
    }
    std::copy_n(values.data(), values.byte_size(), out);
    for (size_t done = values.byte_size(); done < bytes; done *= 2)
      std::copy_n(out, std::min(done, bytes - done), out + done);
  }
}

// The quantiles, by Newton's method, each starting from the one before.
Tensor RandomErasing::noise_levels() {
  constexpr int kHalf = kNoiseLevels / 2;
  constexpr int kSteps = 8;
  Tensor levels = Tensor::empty(DType::Float32, {kNoiseLevels});
  double x = 0;
  for (int i = 0; i < kHalf; ++i) {
    for (int step = 0; step < kSteps; ++step) {
      const double slope = std::sqrt(2 / std::numbers::pi) * std::exp(-x * x / 2);
      x -= (std::erf(x / std::numbers::sqrt2) - (i + 0.5) / kHalf) / slope;
    }
    levels.values<float>()[kHalf + i] = static_cast<float>(x);
    levels.values<float>()[kHalf - 1 - i] = static_cast<float>(-x);
  }
  return levels;
}

Tensor RandomErasing::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const TensorType types[] = {inputs[0].type(), inputs[1].type()};
  const TensorType type = result_type(types);
  const Draws draws = call.draws(settings.random_stream);
  const image::Rect part = within(name(), {}, [&] { return draw(image::Image::of(inputs[0]).size, draws); });
  if (part.empty()) return inputs[0];

  Tensor result = copy_to_change(inputs[0], type, call);
  erase(image::Image::of(result), 0, part, inputs[1], draws);
  return result;
}

}  // namespace headrace::fn
