#include "ui/samples/stacks.h"

#include <algorithm>
#include <cmath>

#include "kernels/image/transform.h"
#include "kernels/video/video.h"
#include "ui/samples/tensor_text.h"

namespace headrace::ui {
namespace {

constexpr int64_t kLongestFrameSide = 250;
constexpr int64_t kGap = 4;

// The axes that hold frames, rows, columns and channels.
std::array<int, 4> axes_of(const Shape& clip) {
  return clip[3] == 3   ? std::array{0, 1, 2, 3}
         : clip[1] == 3 ? std::array{0, 2, 3, 1}
                        : std::array{1, 2, 3, 0};
}

int64_t spread(int64_t place, int64_t shown, int64_t all) {
  return place * (all - 1) / std::max<int64_t>(shown - 1, 1);
}

std::pair<int64_t, int64_t> shrunk(int64_t height, int64_t width) {
  const int64_t longest = std::max({height, width, kLongestFrameSide});
  return {std::max<int64_t>(height * kLongestFrameSide / longest, 1),
          std::max<int64_t>(width * kLongestFrameSide / longest, 1)};
}

}  // namespace

bool is_clip(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  return shape.rank() == 4 && tensor.dtype() != DType::Bytes && tensor.count() > 0 &&
         shape[axes_of(shape)[3]] == 3;
}

int64_t frames_in(const Tensor& clip) { return clip.shape()[axes_of(clip.shape())[0]]; }

Tensor contact_sheet(const Tensor& clip) {
  const Shape& shape = clip.shape();
  const std::array axes = axes_of(shape);
  const std::array steps{shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], int64_t{1}};
  const auto [height, width] = shrunk(shape[axes[1]], shape[axes[2]]);
  const int64_t columns = std::min<int64_t>(std::lround(std::ceil(std::sqrt(frames_in(clip)))), 3);
  const int64_t shown = std::min(frames_in(clip) / columns * columns, kFramesOnASheet);
  Tensor sheet = Tensor::empty(
      DType::Float32, {shown / columns * (height + kGap) - kGap, columns * (width + kGap) - kGap, 3});
  std::ranges::fill(sheet.values<float>(), NAN);
  for (int64_t place = 0; place < shown; ++place) {
    for (int64_t y = 0; y < height; ++y) {
      const int64_t first = spread(place, shown, frames_in(clip)) * steps[axes[0]] +
                            y * shape[axes[1]] / height * steps[axes[1]];
      float* out = &sheet.row(place / columns * (height + kGap) + y)
                        .values<float>()[place % columns * (width + kGap) * 3];
      for (int64_t i = 0; i < width * 3; ++i)
        out[i] = static_cast<float>(number_at(
            clip, first + i / 3 * shape[axes[2]] / width * steps[axes[2]] + i % 3 * steps[axes[3]]));
    }
  }
  return sheet;
}

std::pair<Tensor, int64_t> frames_of_file(std::string_view bytes) {
  video::Video video(ffmpeg::File::of(bytes));
  std::vector<int64_t> numbers;
  Tensor clip;
  const auto keep = [&](size_t place, const video::Frame& frame) {
    const auto [height, width] = shrunk(frame.size.height, frame.size.width);
    if (place == 0) clip = Tensor::empty(DType::UInt8, {std::ssize(numbers), height, width, 3});
    image::Transform transform(frame.size);
    transform.resize(image::checked_size(height, width), image::Filter::Bilinear);
    transform.run(frame.pixels(transform.prepare()), {clip.row(static_cast<int64_t>(place)).data()});
  };
  do {
    numbers.resize(std::min(video.frames(), kFramesOnASheet));
    if (numbers.empty()) fail("the video has no frames.");
    for (int64_t place = 0; place < std::ssize(numbers); ++place)
      numbers[place] = spread(place, std::ssize(numbers), video.frames());
  } while (!video.decode(numbers, keep));
  return {clip, video.frames()};
}

Tensor instance_map(const Tensor& masks) {
  constexpr int64_t kColours = 252;  // a multiple of the palette's, which keeps clear of 255
  Tensor map = Tensor::empty(DType::UInt8, masks.shape().without_leading());
  const std::span<uint8_t> numbers = map.values<uint8_t>();
  std::ranges::fill(numbers, 0);
  for (int64_t instance = 0, place = 0; instance < masks.shape()[0]; ++instance) {
    for (uint8_t& number : numbers) {
      if (number_at(masks, place++) >= 0.5) number = static_cast<uint8_t>(1 + instance % kColours);
    }
  }
  return map;
}

}  // namespace headrace::ui
