#include "kernels/image/pixels/resampler.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace headrace::image {
namespace {

constexpr size_t kCacheLine = 64;
constexpr int kRowsAhead = 3;

// A crop's rows are not contiguous, and each is too short for the hardware prefetcher to help.
void prefetch_row(const Image& image, int y) {
  constexpr size_t kMostBytes = 2048;
  if (y >= image.size.height) return;
  const size_t bytes = std::min(image.row_bytes(), kMostBytes);
  for (size_t offset = 0; offset < bytes + kCacheLine; offset += kCacheLine)
    __builtin_prefetch(image.row(y) + offset);
}

// Four channels at a time, so it reads and writes into the slack.
void filter_floats(const float* first, size_t channels, const float* weights, int taps, float* out) {
  using Four [[gnu::vector_size(16)]] = float;
  for (size_t channel = 0; channel < channels; channel += 4) {
    Four sum{};
    for (int tap = 0; tap < taps; ++tap) {
      Four values;
      std::memcpy(&values, first + tap * channels + channel, sizeof values);
      sum += values * weights[tap];
    }
    std::memcpy(out + channel, &sum, sizeof sum);
  }
}

}  // namespace

Resampler::Resampler(const Image& source, const Taps& down, const Taps& across, bool mirrored)
    : source_(source),
      down_(down),
      across_(across),
      mirrored_(mirrored),
      slot_bytes_((across.outputs() * source.pixel_bytes() + kRowSlack + kCacheLine - 1) / kCacheLine *
                  kCacheLine),
      rows_(slot_bytes_ * (down.widest() + 1)) {
  assert(source.size == (Size{down.inputs().count, across.inputs().count}));
  if (source.dtype == DType::Float32) float_rows_.resize(down.widest());
  if (source.dtype == DType::UInt8) level_rows_.resize(down.widest() + 1);
  if (source.dtype == DType::UInt8 && source.channels <= 4) pack_taps();
}

void Resampler::pack_taps() {
  constexpr int kGroup = PackedTaps::kGroup;
  constexpr size_t kRepeats = 4;
  const int groups = (across_.outputs() + kGroup - 1) / kGroup;
  const int pairs = (across_.widest() + 1) / 2;
  const size_t weight_count = 2 * kRepeats * kGroup * groups * pairs;
  packing_.emplace(weight_count * sizeof(int16_t) + sizeof(int32_t) * kGroup * groups);
  auto* weights = reinterpret_cast<int16_t*>(packing_->data());
  auto* offsets = reinterpret_cast<int32_t*>(weights + weight_count);

  for (int x = 0; x < groups * kGroup; ++x) {
    const int output = output_at(std::min(x, across_.outputs() - 1));
    const Taps::Span span = across_.span(output);
    const int16_t* fixed = across_.fixed_weights(output);
    // Every pixel reads as many taps as the widest. Near the right edge the zero-weight taps come first, so
    // that reads stay within the row.
    const int idle = std::min(std::max(span.first + 2 * pairs - source_.size.width, 0), span.first);
    offsets[x] = (span.first - idle) * source_.channels;
    const auto weight = [&](int tap) { return tap < idle ? int16_t{0} : fixed[tap - idle]; };
    for (int pair = 0; pair < pairs; ++pair) {
      const int16_t first = weight(2 * pair);
      const int16_t second = weight(2 * pair + 1);
      const std::array<int16_t, 2 * kRepeats> repeated{first, second, first, second,
                                                       first, second, first, second};
      const size_t place =
          (static_cast<size_t>(x / kGroup) * pairs + pair) * kGroup + PackedTaps::kOrder[x % kGroup];
      std::memcpy(weights + place * repeated.size(), repeated.data(), sizeof repeated);
    }
  }
  packed_ = {offsets, weights, groups, pairs, source_.channels, across_.fraction_bits()};
}

void Resampler::filter_across(const uint8_t* in, uint8_t* out) const {
  if (packing_) return kernels_.filter_across(in, packed_, out);

  const size_t channels = source_.channels;
  const size_t pixel_bytes = source_.pixel_bytes();
  const int bits = across_.fraction_bits();
  for (int x = 0; x < across_.outputs(); ++x, out += pixel_bytes) {
    const int output = output_at(x);
    const Taps::Span span = across_.span(output);
    const uint8_t* first = in + span.first * pixel_bytes;
    if (span.count == 1) {
      std::memcpy(out, first, pixel_bytes);
    } else if (source_.dtype == DType::Float32) {
      filter_floats(reinterpret_cast<const float*>(first), channels, across_.weights(output), span.count,
                    reinterpret_cast<float*>(out));
    } else {
      assert(source_.dtype == DType::UInt8);
      for (size_t channel = 0; channel < channels; ++channel) {
        int32_t sum = 0;
        for (int tap = 0; tap < span.count; ++tap)
          sum += first[tap * channels + channel] * across_.fixed_weights(output)[tap];
        out[channel] = std::clamp((sum + (1 << (bits - 1))) >> bits, 0, 255);
      }
    }
  }
}

const uint8_t* Resampler::row(int y) {
  const Taps::Span span = down_.span(y);
  next_source_row_ = std::max(next_source_row_, span.first);
  for (; next_source_row_ < span.first + span.count; ++next_source_row_) {
    prefetch_row(source_, next_source_row_ + kRowsAhead);
    filter_across(source_.row(next_source_row_), filtered(next_source_row_));
    cancel_.after(source_.row_bytes() + slot_bytes_);
  }
  if (span.count == 1) return filtered(span.first);

  const size_t count = static_cast<size_t>(across_.outputs()) * source_.channels;
  uint8_t* out = slot(down_.widest());
  if (source_.dtype == DType::Float32) {
    for (int tap = 0; tap < span.count; ++tap) {
      float_rows_[tap] = reinterpret_cast<const float*>(filtered(span.first + tap));
    }
    kernels_.filter_down_floats(float_rows_.data(), down_.weights(y), span.count, count,
                                reinterpret_cast<float*>(out));
  } else {
    for (int tap = 0; tap < span.count; ++tap) level_rows_[tap] = filtered(span.first + tap);
    level_rows_[span.count] = level_rows_[0];  // makes up a pair, with a weight of zero
    kernels_.filter_down(level_rows_.data(), down_.fixed_weights(y), (span.count + 1) / 2 * 2,
                         down_.fraction_bits(), count, out);
  }
  return out;
}

}  // namespace headrace::image
