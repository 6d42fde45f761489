#include "kernels/image/transform.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "kernels/image/pixels/resampler.h"

namespace headrace::image {
namespace {

constexpr size_t kShortRowBytes = 256;
constexpr int kBandRows = 32;

void normalize_rows(const uint8_t* row, DType dtype, size_t count, const Output& output, std::byte* out) {
  const RepeatedStatistics statistics = output.normalization->repeated();
  auto* floats = reinterpret_cast<float*>(out);
  if (dtype == DType::UInt8)
    return row_kernels().normalize(row, count, statistics, output.bypass_cache, floats);
  assert(dtype == DType::Float32);
  row_kernels().normalize_floats(reinterpret_cast<const float*>(row), count, statistics, output.bypass_cache,
                                 floats);
}

}  // namespace

Normalization::Normalization(std::span<const float> mean, std::span<const float> deviation) {
  constexpr size_t kLanes = RepeatedStatistics::kMaxLanes;
  const size_t channels = std::max(mean.size(), deviation.size());
  period_ = (kLanes + channels - 1) / channels * channels;
  for (size_t i = 0; i < period_ + kLanes; ++i) {
    mean_.push_back(mean[i % mean.size()]);
    deviation_.push_back(deviation[i % deviation.size()]);
  }
}

void Transform::Window::crop(Rect rect) {
  if (upended) rect.top = size.height - rect.bottom();
  const int first_row = std::max(top, rect.top);
  const int first_column = std::max(left, rect.left);
  const int end_row = std::min(top + part.height, rect.bottom());
  const int end_column = std::min(left + part.width, rect.right());
  const int columns_cut = mirrored ? left + part.width - end_column : first_column - left;
  part = {part.top + first_row - top, part.left + columns_cut, end_row - first_row,
          end_column - first_column};
  top = first_row - rect.top;
  left = first_column - rect.left;
  size = rect.size();
  if (part.empty()) {
    part = {};
    top = left = 0;
  }
}

void Transform::Window::flip() {
  left = size.width - left - part.width;
  mirrored = !mirrored;
}

void Transform::crop(const Rect& rect) { last().crop(rect); }
void Transform::flip() { last().flip(); }

void Transform::resize(Size size, Filter filter) {
  assert(!after_ && !size.empty());
  const Size from = before_.size;
  if (from.empty())
    fail("cannot resize an image with no pixels: it is {} high and {} wide.", from.height, from.width);
  // Every source row is first brought to the new width.
  if (int64_t{from.height} * size.width > 4 * kMaxPixels) {
    fail("cannot resize an image {} high to {} wide in one step. Reduce its height first.", from.height,
         size.width);
  }
  if (size == from) return;
  resized_ = size;
  filter_ = filter;
  after_.emplace(size);
}

void Transform::warp(const Warp& warp) {
  assert(!after_);
  warp_ = warp;
  after_.emplace(warp.size);
}

Rect Transform::prepare() {
  if (after_ && after_->part.empty()) before_ = *std::exchange(after_, std::nullopt);
  if (after_ && warp_) {
    before_.crop(warped_ = warp_->source_of(after_->part, before_.size));
  } else if (after_) {
    const Rect& wanted = after_->part;
    const Taps::Span rows =
        down_.emplace(AxisResize{before_.size.height, resized_.height, filter_, wanted.top, wanted.height})
            .inputs();
    const Taps::Span columns =
        across_.emplace(AxisResize{before_.size.width, resized_.width, filter_, wanted.left, wanted.width})
            .inputs();
    before_.crop({rows.first, columns.first, rows.count, columns.count});
  }
  return before_.part;
}

// `row_of_part(y, spare)` gives a row in its final order, and may use `spare` to hold it.
template <typename RowOfPart>
void Transform::write(const Window& window, const Image& format, const Output& output,
                      RowOfPart row_of_part) {
  const size_t count = static_cast<size_t>(window.size.width) * format.channels;
  const size_t row_bytes = count * size_of(format.dtype);
  const size_t margin_bytes = window.left * format.pixel_bytes();
  const size_t part_bytes = window.part.width * format.pixel_bytes();
  const bool normalized = output.normalization != nullptr;
  const bool padded = window.padded();
  // Short rows are normalised several at a time, to spread each call's fixed cost.
  const int band = row_bytes < kShortRowBytes && !window.upended ? kBandRows : 1;
  std::optional<Buffer> staging;
  if (normalized) staging.emplace(band * row_bytes);

  CancelCheck cancel;
  for (int top = 0; top < window.size.height; top += band) {
    const int rows = std::min(band, window.size.height - top);
    std::byte* out = output.data + (window.upended ? window.size.height - 1 - top : top) *
                                       (normalized ? count * sizeof(float) : row_bytes);
    auto* const start = reinterpret_cast<uint8_t*>(normalized ? staging->data() : out);
    const uint8_t* finished = start;
    if (padded) std::memset(start, 0, rows * row_bytes);
    const int end = std::min(top + rows, window.top + window.part.height);
    for (int y = std::max(top, window.top); y < end; ++y) {
      uint8_t* place = start + (y - top) * row_bytes + margin_bytes;
      const uint8_t* part = row_of_part(y - window.top, place);
      if (normalized && !padded && band == 1) {
        finished = part;
      } else if (part != place) {
        std::memcpy(place, part, part_bytes);
      }
    }
    if (normalized) normalize_rows(finished, format.dtype, rows * count, output, out);
    cancel.after(rows * row_bytes);
  }
  if (normalized && output.bypass_cache) row_kernels().finish_bypass();
}

void Transform::copy(const Window& window, const Image& part, const Output& output) {
  const auto mirror = row_kernels().mirror;
  const size_t pixel_bytes = part.pixel_bytes();
  write(window, part, output, [&](int y, uint8_t* spare) {
    if (!window.mirrored) return part.row(y);
    mirror(part.row(y), part.size.width, pixel_bytes, spare);
    return spare;
  });
}

void Transform::run(const Image& pixels, const Output& output) const {
  assert(pixels.size == before_.part.size());
  if (!after_) return copy(before_, pixels, output);

  Image source = pixels;
  if (before_.padded() || before_.mirrored || before_.upended) {
    source = Image::allocate(before_.size, pixels.channels, pixels.dtype);
    copy(before_, pixels, {source.data});
  }
  if (warp_) {
    const Rect& part = after_->part;
    const bool mirrored = after_->mirrored;
    Warper warper(*warp_, source, warped_);
    return write(*after_, source, output, [&](int y, uint8_t* /*spare*/) {
      return warper.row(part.top + y, mirrored ? part.right() - 1 : part.left, mirrored ? -1 : 1, part.width);
    });
  }
  Resampler resampler(source, *down_, *across_, after_->mirrored);
  write(*after_, source, output, [&](int y, uint8_t* /*spare*/) { return resampler.row(y); });
}

}  // namespace headrace::image
