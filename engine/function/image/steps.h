#pragma once

#include <array>
#include <optional>

#include "function/ops/index.h"
#include "kernels/image/pixels/image.h"
#include "kernels/image/pixels/taps.h"
#include "kernels/image/pixels/warp.h"

namespace headrace::fn {

// A `size` argument: a height and a width, or one number for both.
struct TargetSize {
  image::Size size;
  bool single = false;

  // Throws Error unless they are one or two positive numbers within the limits of an image.
  static TargetSize of(std::span<const int64_t> numbers);
};

// What a step does to one image, in this order.
struct Move {
  std::optional<image::Rect> crop;
  std::optional<image::Size> resize;
  image::Filter filter = image::Filter::Bilinear;
  std::optional<image::Warp> warp;
  bool flip = false;
  bool flip_rows = false;

  image::Size result(image::Size size) const {
    return warp ? warp->size : resize.value_or(crop ? crop->size() : size);
  }
};

// A change of an image's geometry. It is decided from the image's size alone, and so before any pixel is
// decoded. torchvision's transform of the same name gives the rules.
class ImageStep {
 public:
  virtual ~ImageStep() = default;

  virtual std::string_view name() const = 0;
  virtual Attributes attributes() const { return {}; }
  virtual bool random() const { return false; }
  virtual bool keeps_sides() const { return false; }
  virtual bool resizes() const { return false; }
  // Its move has a warp, whose matrix is an input of the operation.
  virtual bool warps() const { return false; }
  virtual std::span<const double> fill() const { return {}; }
  virtual image::Filter filter() const { return image::Filter::Nearest; }

  // [height, width] after the step, with `?` for what is not known until it runs.
  virtual Shape result_sides(const Shape& sides, const std::optional<TargetSize>& target) const;
  virtual Move plan(image::Size size, const TargetSize& target, const Draws& draws) const = 0;
};

using ImageStepPtr = std::shared_ptr<const ImageStep>;

struct Interval {
  double low = 0;
  double high = 0;

  std::vector<double> ends() const { return {low, high}; }
  double at(uint32_t random_bits) const { return low + (high - low) * unit_float(random_bits); }
};

struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
  // Where the image is still too small, what it lacks is added on both sides.
  bool if_needed = false;
};

// Halves go to the even neighbour, as in Python. Anything too large for an image stays too large.
int round_to_pixels(double length);
// A random integer from 0 to `room`, inclusive.
inline int random_offset(int room, uint32_t bits) {
  return static_cast<int>((uint64_t{bits} * (room + 1)) >> 32);
}

// These are in the order of image::Filter.
inline constexpr std::array<std::string_view, 3> kFilterNames{"nearest", "bilinear", "bicubic"};

ImageStepPtr resize_step(image::Filter filter);
ImageStepPtr center_crop_step();
ImageStepPtr random_crop_step(Padding padding);
ImageStepPtr random_resized_crop_step(Interval scale, Interval ratio, image::Filter filter);
ImageStepPtr random_flip_step(double probability, bool rows);
// `builtin` is the one that made the matrix.
ImageStepPtr warp_step(std::string builtin, image::Filter filter, std::vector<double> fill, bool keeps_sides);
ImageStepPtr slice_step(IndexItem rows, IndexItem columns);

}  // namespace headrace::fn
