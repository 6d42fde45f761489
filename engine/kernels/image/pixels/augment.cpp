#include "kernels/image/pixels/augment.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/image/pixels/color.h"

namespace headrace::image {
namespace {

using Kind = Augmentation::Kind;
using Table = std::array<uint8_t, 256>;
using Histogram = std::array<int, 256>;

constexpr int kFractionBits = 16;
constexpr int64_t kOne = int64_t{1} << kFractionBits;

// The places from `first` to below `end` along a row.
struct Stretch {
  int64_t first;
  int64_t end;

  // Narrows the range to the places where `start + step * place` is in [0, side).
  void keep_inside(int64_t start, int64_t step, int side) {
    const int64_t length = side * kOne;
    if (step < 0) return keep_inside(length - 1 - start, -step, side);
    const auto first_to_reach = [&](int64_t goal) {
      return start >= goal ? first
             : step == 0   ? end
                           : std::clamp((goal - start + step - 1) / step, first, end);
    };
    *this = {first_to_reach(0), first_to_reach(length)};
  }
};

// The blend of the four pixels around a point, rounded down. Those past the edge are the edge's own.
template <int kChannels>
void interpolate(const Image& image, int64_t column, int64_t line, uint8_t* out) {
  const auto neighbours = [](int64_t place, int side) {
    const auto inside = static_cast<int>(std::clamp<int64_t>(place - kOne / 2, 0, (side - 1) * kOne) >> 8);
    return std::array{inside >> 8, std::min((inside >> 8) + 1, side - 1), inside & 255};
  };
  const auto [left, right, across] = neighbours(column, image.size.width);
  const auto [top, bottom, down] = neighbours(line, image.size.height);
  const uint8_t* upper = image.row(top);
  const uint8_t* lower = image.row(bottom);
  for (int channel = 0; channel < kChannels; ++channel) {
    const int first =
        upper[left * kChannels + channel] * (256 - across) + upper[right * kChannels + channel] * across;
    const int second =
        lower[left * kChannels + channel] * (256 - across) + lower[right * kChannels + channel] * across;
    out[channel] = (first * (256 - down) + second * down) >> 16;
  }
}

template <int kChannels>
void warp(const Image& image, const Augmentation& change, const FillColor& fill) {
  const Augmentation::Matrix& matrix = change.matrix;
  const Image before = copy_of(image);
  const uint8_t* const pixels = before.row(0);
  const auto stride = static_cast<int64_t>(before.stride);
  const auto [height, width] = image.size;
  const Image blank = Image::allocate({1, width}, kChannels);
  for (int64_t x = 0; x < width; ++x) std::memcpy(blank.row(0) + x * kChannels, fill.data(), kChannels);

  const int64_t across = matrix[0];
  const int64_t down = matrix[3];
  CancelCheck cancel;
  for (int y = 0; y < height; ++y) {
    Stretch shown{0, width};
    int64_t column = matrix[2] + matrix[1] * y;
    int64_t line = matrix[5] + matrix[4] * y;
    shown.keep_inside(column, across, width);
    shown.keep_inside(line, down, height);
    column += shown.first * across;
    line += shown.first * down;
    const auto source = [&] {
      return pixels + (line >> kFractionBits) * stride + (column >> kFractionBits) * kChannels;
    };

    std::memcpy(image.row(y), blank.data, blank.stride);
    cancel.after(blank.stride);
    int64_t count = shown.end - shown.first;
    if (count == 0) continue;
    uint8_t* out = image.row(y) + shown.first * kChannels;
    if (change.amount != 0) {
      for (; count > 0; --count, out += kChannels, column += across, line += down)
        interpolate<kChannels>(before, column, line, out);
      continue;
    }
    if (across == kOne && down == 0) {
      std::memcpy(out, source(), count * kChannels);
      continue;
    }
    // Four bytes move faster than three, and the next pixel overwrites the extra one.
    for (; count > 1; --count, out += kChannels, column += across, line += down)
      std::memcpy(out, source(), kChannels == 3 ? 4 : kChannels);
    std::memcpy(out, source(), kChannels);
  }
}

template <typename Level>
Table table_of(Level level) {
  Table table;
  for (int i = 0; i < 256; ++i) table[i] = std::clamp(level(i), 0, 255);
  return table;
}

// The look-up table for the changes that depend on a channel's histogram.
Table spread_levels(Kind kind, const Histogram& counts) {
  const auto is_used = [](int count) { return count > 0; };
  const auto lowest = static_cast<int>(std::find_if(counts.begin(), counts.end(), is_used) - counts.begin());
  const auto highest =
      static_cast<int>(counts.rend() - std::find_if(counts.rbegin(), counts.rend(), is_used)) - 1;
  const int step = std::accumulate(counts.begin(), counts.begin() + highest, 0) / 255;
  if (lowest == highest || (kind == Kind::Equalize && step == 0))
    return table_of([](int level) { return level; });
  if (kind == Kind::AutoContrast) {
    const double scale = 255.0 / (highest - lowest);
    return table_of([&](int level) { return static_cast<int>(level * scale - lowest * scale); });
  }
  int below = step / 2;
  return table_of([&](int level) { return std::exchange(below, below + counts[level]) / step; });
}

// Calls `action(colour, level)` with a reference to every level but alpha's.
template <int kChannels, typename Action>
void for_each_level(const Image& image, Action action) {
  CancelCheck cancel;
  for (int y = 0; y < image.size.height; ++y) {
    uint8_t* const end = image.row(y) + image.row_bytes();
    for (uint8_t* pixel = image.row(y); pixel != end; pixel += kChannels) {
      action(0, pixel[0]);
      if constexpr (kChannels > 1) {
        action(1, pixel[1]);
        action(2, pixel[2]);
      }
    }
    cancel.after(image.row_bytes());
  }
}

template <int kChannels>
void spread(const Image& image, Kind kind) {
  std::array<Histogram, 3> counts{};
  for_each_level<kChannels>(image, [&](int colour, uint8_t level) { ++counts[colour][level]; });
  std::array<Table, std::min(kChannels, 3)> tables;
  for (size_t colour = 0; colour < tables.size(); ++colour)
    tables[colour] = spread_levels(kind, counts[colour]);
  for_each_level<kChannels>(image, [&](int colour, uint8_t& level) { level = tables[colour][level]; });
}

template <int kChannels>
void augment_with(const Image& image, const Augmentation& change, const FillColor& fill) {
  switch (change.kind) {
    case Kind::None:
      return;
    case Kind::Warp:
      return warp<kChannels>(image, change, fill);
    case Kind::Saturation:
      return adjust_saturation(image, change.amount);
    case Kind::Sharpness:
      return adjust_sharpness(image, change.amount);
    case Kind::Brightness:
      return adjust_brightness(image, change.amount);
    case Kind::Contrast:
      return adjust_contrast(image, change.amount);
    case Kind::Posterize:
      return posterize(image, static_cast<int>(change.amount));
    case Kind::Solarize:
      return solarize(image, static_cast<int>(std::ceil(change.amount)));
    case Kind::AutoContrast:
    case Kind::Equalize:
      return spread<kChannels>(image, change.kind);
  }
}

}  // namespace

Augmentation Augmentation::warp(const std::array<double, 6>& matrix) {
  const auto fixed = [](double value) { return static_cast<int64_t>(std::floor(value * kOne + 0.5)); };
  const auto [a, b, c, d, e, f] = matrix;
  return {
      .kind = Kind::Warp,
      .matrix = {fixed(a), fixed(b), fixed(c + a / 2 + b / 2), fixed(d), fixed(e), fixed(f + d / 2 + e / 2)}};
}

void augment(const Image& image, const Augmentation& change, const FillColor& fill) {
  if (image.size.empty()) return;
  if (image.channels == 1) return augment_with<1>(image, change, fill);
  if (image.channels == 3) return augment_with<3>(image, change, fill);
  assert(image.channels == 4);
  augment_with<4>(image, change, fill);
}

}  // namespace headrace::image
