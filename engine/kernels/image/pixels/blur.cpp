#include "kernels/image/pixels/blur.h"

#include <cmath>
#include <cstring>

#include "kernels/image/pixels/filter_kernels.h"

namespace headrace::image {
namespace {

constexpr size_t kSlackBytes = 64;

int reflected(int place, int size) {
  return place < 0 ? -place : place < size ? place : 2 * size - 2 - place;
}

// `down(rows, sums)` gets the middle of the rows around one, and `across(sums, out)` a row with its edges
// reflected.
template <typename T, typename Sum, typename Down, typename Across>
void blur_rows(const Image& image, int rows_each_way, int margin, const Image& out, Down down,
               Across across) {
  const auto [height, width] = image.size;
  const ptrdiff_t channels = image.channels;
  const Buffer between((width + 2 * margin) * channels * sizeof(Sum) + kSlackBytes);
  const Buffer finished(image.row_bytes() + kSlackBytes);
  Sum* const sums = reinterpret_cast<Sum*>(between.data()) + margin * channels;
  std::vector<const T*> rows(height + 2 * rows_each_way);
  for (int y = 0; y < std::ssize(rows); ++y) rows[y] = image.row<T>(reflected(y - rows_each_way, height));
  CancelCheck cancel;
  for (int y = 0; y < height; ++y, cancel.after(image.row_bytes() * (1 + rows_each_way + margin))) {
    down(&rows[y + rows_each_way], sums);
    Sum* const last = sums + (width - 1) * channels;
    for (ptrdiff_t x = channels; x <= margin * channels; x += channels) {
      for (ptrdiff_t channel = 0; channel < channels; ++channel) {
        sums[channel - x] = sums[channel + x];
        last[channel + x] = last[channel - x];
      }
    }
    across(sums, reinterpret_cast<T*>(finished.data()));
    std::memcpy(out.row(y), finished.data(), image.row_bytes());
  }
}

}  // namespace

BlurWeights::BlurWeights(int radius, double sigma) {
  const auto height = [&](int distance) { return std::exp(-0.5 * (distance / sigma) * (distance / sigma)); };
  double total = 1;
  for (int distance = 1; distance <= radius; ++distance) total += 2 * height(distance);
  int rest = 1 << 15;
  for (int distance = 0; distance <= radius; ++distance) {
    // Weights too small to count would be denormal, which is slow.
    exact.push_back(height(distance) < 1e-12 ? 0 : static_cast<float>(height(distance) / total));
    const auto weight = distance == 0 ? 0 : std::lround(exact.back() * (1 << 15));
    if (distance == 0 || weight > 0) fixed.push_back(static_cast<int16_t>(weight));
    rest -= 2 * static_cast<int>(weight);
  }
  fixed[0] = static_cast<int16_t>(std::min(rest, INT16_MAX));
}

void blur(const Image& image, const BlurWeights& down, const BlurWeights& across, const Image& out) {
  const FilterKernels& kernels = filter_kernels();
  const size_t count = static_cast<size_t>(image.size.width) * image.channels;
  const auto radius_of = [](const auto& weights) { return static_cast<int>(weights.size()) - 1; };
  if (image.dtype == DType::UInt8) {
    return blur_rows<uint8_t, int16_t>(
        image, radius_of(down.fixed), radius_of(across.fixed), out,
        [&](const uint8_t* const* rows, int16_t* sums) { kernels.blur_down(rows, down.fixed, count, sums); },
        [&](const int16_t* sums, uint8_t* row) {
          kernels.blur_across(sums, image.channels, across.fixed, count, row);
        });
  }
  const int margin = radius_of(across.exact);
  std::vector<const float*> shifted(2 * margin + 1);
  blur_rows<float, float>(
      image, radius_of(down.exact), margin, out,
      [&](const float* const* rows, float* sums) { kernels.blur_floats(rows, down.exact, count, sums); },
      [&](const float* sums, float* row) {
        for (int tap = 0; tap < std::ssize(shifted); ++tap)
          shifted[tap] = sums + (tap - margin) * image.channels;
        kernels.blur_floats(&shifted[margin], across.exact, count, row);
      });
}

}  // namespace headrace::image
