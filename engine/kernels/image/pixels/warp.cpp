#include "kernels/image/pixels/warp.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "kernels/image/pixels/filter_kernels.h"

namespace headrace::image {

void Warp::set_matrix(const Matrix& forward) {
  forward_ = forward;
  const auto [a, b, c, d, e, f, g, h, i] = forward;
  const double determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g);
  Matrix back{e * i - f * h, c * h - b * i, b * f - c * e, f * g - d * i, a * i - c * g,
              c * d - a * f, d * h - e * g, b * g - a * h, a * e - b * d};
  // Both signs of a matrix mean the same, and the one with the origin in front is taken.
  const double scale = g == 0 && h == 0 ? back[8] : determinant * (i < 0 ? -1 : 1);
  for (double& entry : back) entry /= scale;
  // Pixels are counted from their middles.
  for (size_t row = 0; row < 9; row += 3) back[row + 2] += (back[row] + back[row + 1]) / 2;
  for (size_t entry = 0; entry < 9; ++entry)
    inverse_[entry] = static_cast<float>(back[entry] - (entry < 6 ? back[6 + entry % 3] / 2 : 0));
  if (determinant == 0 || !std::ranges::all_of(inverse_, [](float entry) { return std::abs(entry) < 1e20F; }))
    fail("the matrix has no inverse, or is not finite.");
}

std::array<double, 2> Warp::moved(double x, double y) const {
  const auto row = [&](size_t first) {
    return forward_[first] * x + forward_[first + 1] * y + forward_[first + 2];
  };
  return {row(0) / row(6), row(3) / row(6)};
}

Rect Warp::source_of(const Rect& part, Size source) const {
  if (!is_affine()) return Rect::all_of(source);
  // The places are computed as the rows compute them, and rounding keeps them in order.
  const auto span_of = [&](const float* row, int side) {
    const auto at = [&](int x, int y) {
      return row[0] * static_cast<float>(x) + (row[1] * static_cast<float>(y) + row[2]);
    };
    const auto [least, most] = std::minmax({at(part.left, part.top), at(part.right(), part.top),
                                            at(part.left, part.bottom()), at(part.right(), part.bottom())});
    const auto within = [&](float place) {
      return static_cast<int>(std::clamp(place, 0.0F, static_cast<float>(side)));
    };
    return std::pair(within(least), within(most + 2));
  };
  const auto [left, right] = span_of(inverse_.data(), source.width);
  const auto [top, bottom] = span_of(inverse_.data() + 3, source.height);
  const Rect read{top, left, bottom - top, right - left};
  return read.empty() ? Rect{} : read;
}

Warper::Warper(const Warp& warp, const Image& source, const Rect& region)
    : warp_(warp),
      source_(source),
      region_(region),
      blank_(Image::allocate({1, warp.size.width}, source.channels, source.dtype)),
      row_(Image::allocate({1, warp.size.width + 2 * WarpedRow::kMostLanes}, source.channels, source.dtype)) {
  if (warp.fill.size() > 1 && std::ssize(warp.fill) != source.channels)
    fail("fill has {} values, but the image has {} channels.", warp.fill.size(), source.channels);
  visit_dtype(source.dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (!std::is_same_v<T, BytesView>) {
      const std::span values(blank_.row<T>(0), blank_.stride / sizeof(T));
      for (size_t place = 0; place < values.size(); ++place)
        values[place] = std::cmp_less(place, source.channels) ? T(warp.fill[place % warp.fill.size()])
                                                              : values[place - source.channels];
    }
  });
  const std::array<float, 9>& m = warp.inverse();
  const auto is_small_and_whole = [](float shift) {
    return std::abs(shift) < 2 * kMaxSide && shift == std::floor(shift);
  };
  only_shifts_ = warp.is_affine() && m[0] == 1 && m[1] == 0 && m[3] == 0 && m[4] == 1 &&
                 is_small_and_whole(m[2]) && is_small_and_whole(m[5]);
  if (!only_shifts_ && warp.filter == Filter::Nearest && source.pixel_bytes() == 1 && blank_.row(0)[0] == 0)
    leave_out_zeros();
}

// An instance's mask is mostly zeros, and those need not be read when the fill is zero too.
void Warper::leave_out_zeros() {
  const auto [height, width] = source_.size;
  std::array rows{height, 0};
  std::array columns{width, 0};
  const auto is_blank = [&](int y, int from, int to) {
    return from >= to || (source_.row(y)[from] == 0 &&
                          std::memcmp(source_.row(y) + from, source_.row(y) + from + 1, to - from - 1) == 0);
  };
  for (int y = 0; y < height; ++y) {
    if (is_blank(y, 0, width)) continue;
    rows = {std::min(rows[0], y), y + 1};
    constexpr int kStep = 16;
    while (!is_blank(y, 0, columns[0])) columns[0] = std::max(columns[0] - kStep, 0);
    while (!is_blank(y, columns[1], width)) columns[1] = std::min(columns[1] + kStep, width);
  }
  const Rect used =
      rows[1] == 0 ? Rect{} : Rect{rows[0], columns[0], rows[1] - rows[0], columns[1] - columns[0]};
  source_ = source_.part(used);
  region_ = {region_.top + used.top, region_.left + used.left, used.height, used.width};
}

// The places in a row, from the first to below the second, outside which there is only the fill.
std::pair<int, int> Warper::reaching_source(const WarpedRow& row) const {
  double from = 0;
  double to = row.count;
  for (size_t axis = 0; axis < 2 && !row.divides; ++axis) {
    const double slope = double{row.slope[axis]} * row.step;
    const double start = double{row.slope[axis]} * row.first + row.start[axis];
    // The rows compute places in float32.
    const double margin = 2 + 1e-6 * (std::abs(row.start[axis]) + std::abs(slope) * warp_.size.width);
    const double low = (axis == 0 ? region_.left : region_.top) - margin - start;
    const double high = (axis == 0 ? region_.right() : region_.bottom()) + margin - start;
    if (slope == 0 && (low > 0 || high < 0)) return {0, 0};
    if (slope == 0) continue;
    from = std::max(from, std::min(low / slope, high / slope));
    to = std::min(to, std::max(low / slope, high / slope) + 1);
  }
  return from < to ? std::pair(static_cast<int>(from), static_cast<int>(to)) : std::pair(0, 0);
}

const uint8_t* Warper::row(int y, int first, int step, int count) {
  uint8_t* out = row_.row(0);
  if (source_.size.empty()) return blank_.row(0);
  if (only_shifts_ && step == 1) {
    shift(y, first, count, out);
    return out;
  }
  const std::array<float, 9>& m = warp_.inverse();
  const auto line = static_cast<float>(y);
  WarpedRow row{{m[0], m[3], m[6]},
                {m[1] * line + m[2], m[4] * line + m[5], m[7] * line + m[8]},
                first,
                step,
                count,
                !warp_.is_affine(),
                warp_.filter == Filter::Bilinear};
  const auto [from, to] = reaching_source(row);
  if (from == to) return blank_.row(0);
  const size_t bytes = source_.pixel_bytes();
  row.first += from * step;
  row.count = to - from;
  std::memcpy(out, blank_.data, from * bytes);
  filter_kernels().warp_row(
      row, source_, region_, blank_.row(0),
      [this](float column, float place, uint8_t* pixel) { sample(column, place, pixel); },
      out + from * bytes);
  std::memcpy(out + to * bytes, blank_.data, (count - to) * bytes);
  return out;
}

void Warper::shift(int y, int first, int count, uint8_t* out) const {
  const size_t bytes = source_.pixel_bytes();
  const int line = y + static_cast<int>(warp_.inverse()[5]) - region_.top;
  const int start = first + static_cast<int>(warp_.inverse()[2]) - region_.left;
  const int before = line >= 0 && line < region_.height ? std::clamp(-start, 0, count) : count;
  const int end = std::clamp(region_.width - start, before, count);
  std::memcpy(out, blank_.data, before * bytes);
  if (end > before)
    std::memcpy(out + before * bytes, source_.row(line) + (start + before) * bytes, (end - before) * bytes);
  std::memcpy(out + end * bytes, blank_.data, (count - end) * bytes);
}

// The CUDA prelude's `warped` does the same sums.
void Warper::sample(float x, float y, uint8_t* out) const {
  if (warp_.filter == Filter::Bilinear)
    return source_.dtype == DType::UInt8 ? interpolate(x, y, out)
                                         : interpolate(x, y, reinterpret_cast<float*>(out));
  const int column = static_cast<int>(std::lrint(x)) - region_.left;
  const int line = static_cast<int>(std::lrint(y)) - region_.top;
  const bool is_inside = column >= 0 && column < region_.width && line >= 0 && line < region_.height;
  std::memcpy(out, is_inside ? source_.row(line) + column * source_.pixel_bytes() : blank_.row(0),
              source_.pixel_bytes());
}

template <typename T>
void Warper::interpolate(float x, float y, T* out) const {
  struct Axis {
    Axis(float place, int start, int length)
        : first(static_cast<int>(place + 8) - 8), fraction(place - static_cast<float>(first)) {
      if (fraction < 0) fraction = place - static_cast<float>(--first);
      first -= start;
      has = {first >= 0 && first < length, first >= -1 && first < length - 1};
    }
    float share() const { return has[0] && has[1] ? 1 : has[0] ? 1 - fraction : has[1] ? fraction : 0; }

    int first;
    float fraction;
    std::array<bool, 2> has{};
  };
  const Axis across(x, region_.left, region_.width);
  const Axis down(y, region_.top, region_.height);
  const float share = across.share() * down.share();
  const auto between = [](auto a, auto b, float fraction) {
    if constexpr (std::is_same_v<T, float>) {
      return a + (b - a) * fraction;
    } else {
      return a + (((b - a) * std::min(static_cast<int>(fraction * 32768), 32767) + 16384) >> 15);
    }
  };
  constexpr int kUnit = std::is_same_v<T, float> ? 1 : 128;
  for (int channel = 0; channel < source_.channels; ++channel) {
    const auto at = [&](int line, int column) {
      return kUnit *
             (down.has[line] && across.has[column]
                  ? source_.row<T>(down.first + line)[(across.first + column) * source_.channels + channel]
                  : T());
    };
    const auto sum = between(between(at(0, 0), at(0, 1), across.fraction),
                             between(at(1, 0), at(1, 1), across.fraction), down.fraction);
    const float value = static_cast<float>(sum) / kUnit;
    const float fill = blank_.row<T>(0)[channel];
    out[channel] =
        static_cast<T>((share == 1 ? value : (value - fill) * share + fill) + (kUnit == 1 ? 0.0F : 0.5F));
  }
}

}  // namespace headrace::image
