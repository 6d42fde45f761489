#include "cuda/codegen/image_geometry.h"

#include <algorithm>
#include <bit>

namespace headrace::cuda {
namespace {

using image::Taps;

// An entry of the table: the first input, how many there are, and their weights.
constexpr int kEntryHead = 2;
// One thread reads all the inputs of a result, and cannot be interrupted.
constexpr int64_t kMostTaps = 1 << 20;

}  // namespace

void ImageGeometry::Window::crop(int offset, int length) {
  origin = input(offset);
  size = length;
  first = std::clamp(first - offset, 0, length);
  end = std::clamp(end - offset, first, length);
}

void ImageGeometry::Window::flip() {
  origin = input(size - 1);
  step = -step;
  first = size - std::exchange(end, size - first);
}

Taps::Span ImageGeometry::Window::inputs(int from, int to) const {
  from = std::max(from, first);
  to = std::min(to, end);
  return from < to ? Taps::Span{std::min(input(from), input(to - 1)), to - from} : Taps::Span{};
}

ImageGeometry::ImageGeometry(image::Size source)
    : axes_{Axis{Window(source.height), Window()}, Axis{Window(source.width), Window()}} {}

image::Size ImageGeometry::size() const {
  const auto side = [&](const Axis& axis) { return (filter_ || warp_ ? axis.after : axis.before).size; };
  return {side(axes_[0]), side(axes_[1])};
}

void ImageGeometry::crop(const image::Rect& part) {
  last(axes_[0]).crop(part.top, part.height);
  last(axes_[1]).crop(part.left, part.width);
}

void ImageGeometry::resize(image::Size to, image::Filter filter) {
  assert(!filter_);
  image::Transform(size()).resize(to, filter);
  filter_ = filter;
  axes_[0].after = Window(axes_[0].resized = to.height);
  axes_[1].after = Window(axes_[1].resized = to.width);
}

void ImageGeometry::warp(const image::Warp& warp) {
  warp_ = warp;
  axes_[0].after = Window(warp.size.height);
  axes_[1].after = Window(warp.size.width);
}

image::Rect ImageGeometry::read_by_warp() const {
  const Taps::Span rows = axes_[0].after.inputs(0, axes_[0].after.size);
  const Taps::Span columns = axes_[1].after.inputs(0, axes_[1].after.size);
  return warp_->source_of({rows.first, columns.first, rows.count, columns.count},
                          {axes_[0].before.size, axes_[1].before.size});
}

const Taps* ImageGeometry::taps_of(const Axis& axis) const {
  const Taps::Span shown = axis.after.inputs(0, axis.after.size);
  if (!axis.taps && shown.count > 0)
    axis.taps.emplace(image::AxisResize{axis.before.size, axis.resized, *filter_, shown.first, shown.count});
  return axis.taps ? &*axis.taps : nullptr;
}

Taps::Span ImageGeometry::needed(const Axis& axis) const {
  if (!filter_) return axis.before.inputs(0, axis.before.size);
  const Taps::Span read = taps_of(axis) != nullptr ? taps_of(axis)->inputs() : Taps::Span{};
  return axis.before.inputs(read.first, read.first + read.count);
}

image::Rect ImageGeometry::needed() const {
  const image::Rect read = warp_ ? read_by_warp() : image::Rect{};
  const Taps::Span rows = warp_ ? axes_[0].before.inputs(read.top, read.bottom()) : needed(axes_[0]);
  const Taps::Span columns = warp_ ? axes_[1].before.inputs(read.left, read.right()) : needed(axes_[1]);
  const image::Rect part{rows.first, columns.first, rows.count, columns.count};
  return part.empty() ? image::Rect{} : part;
}

void ImageGeometry::describe_moves(const image::Rect& given, std::span<int64_t> words) const {
  assert(!filter_);
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Window& window = axes_[i].before;
    const int origin = window.origin - (i == 0 ? given.top : given.left);
    std::ranges::copy(std::array{window.first, window.end, origin, window.step}, &words[4 * i]);
  }
  if (!warp_) return;
  int64_t* word = &words[kWords];
  for (const Axis& axis : axes_)
    word = std::ranges::copy(std::array{axis.after.first, axis.after.end, axis.after.origin, axis.after.step},
                             word)
               .out;
  const image::Rect read = read_by_warp();
  word = std::ranges::copy(std::array{read.top, read.bottom(), read.left, read.right()}, word).out;
  std::ranges::transform(warp_->inverse(), word, [](float entry) { return std::bit_cast<uint32_t>(entry); });
}

int ImageGeometry::table_stride(const Axis& axis) const {
  return kEntryHead + (taps_of(axis) != nullptr ? taps_of(axis)->widest() : 0);
}

void ImageGeometry::fill_table(const Axis& axis, int corner, bool floats, int32_t* table) const {
  const Taps* taps = taps_of(axis);
  const int64_t stride = table_stride(axis);
  std::fill_n(table, stride * axis.after.size, 0);
  const int first_shown = axis.after.inputs(0, axis.after.size).first;
  for (int place = axis.after.first; place < axis.after.end; ++place) {
    const int output = axis.after.input(place) - first_shown;
    const int start = taps->inputs().first + taps->span(output).first;
    // Taps on the padding would add nothing.
    const int first = std::max(start, axis.before.first);
    const int end = std::min(start + taps->span(output).count, axis.before.end);
    int32_t* entry = table + stride * place;
    entry[0] = axis.before.input(first) - corner;
    entry[1] = std::max(end - first, 0);
    for (int tap = first; tap < end; ++tap) {
      entry[kEntryHead + tap - first] = floats ? std::bit_cast<int32_t>(taps->weights(output)[tap - start])
                                               : taps->fixed_weights(output)[tap - start];
    }
  }
}

Tensor ImageGeometry::describe_resize(const image::Rect& given, bool floats, std::span<int64_t> words) const {
  if (int64_t{table_stride(axes_[0])} * table_stride(axes_[1]) > kMostTaps)
    throw Error("too many taps for one thread.");
  const auto length = [&](const Axis& axis) { return int64_t{table_stride(axis)} * axis.after.size; };
  Tensor table = Tensor::empty(DType::Int32, {length(axes_[0]) + length(axes_[1])});
  for (size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    const int64_t start = i == 0 ? 0 : length(axes_[0]);
    const int bits = taps_of(axis) != nullptr ? taps_of(axis)->fraction_bits() : 1;
    fill_table(axis, i == 0 ? given.top : given.left, floats, table.values<int32_t>().data() + start);
    std::ranges::copy(std::array<int64_t, 4>{start, table_stride(axis), axis.before.step, bits},
                      &words[4 * i]);
  }
  return table;
}

}  // namespace headrace::cuda
