#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/image/pixels/image.h"
#include "kernels/image/pixels/row_kernels.h"
#include "kernels/image/pixels/taps.h"
#include "kernels/image/pixels/warp.h"

namespace headrace::image {

// float32 (x - mean) / deviation.
class Normalization {
 public:
  // Each has one value for every channel, or one for all.
  Normalization(std::span<const float> mean, std::span<const float> deviation);

  RepeatedStatistics repeated() const { return {mean_.data(), deviation_.data(), period_}; }

 private:
  size_t period_;
  std::vector<float> mean_;
  std::vector<float> deviation_;
};

// Where a transform's result goes: packed rows, of the source's type unless they are normalised.
struct Output {
  std::byte* data = nullptr;
  const Normalization* normalization = nullptr;  // for uint8 and float32 sources
  bool bypass_cache = false;                     // for normalised rows that will not be read soon
};

// Any number of crops and flips around at most one resize or warp, gathered first and then run as one pass
// that reads only the pixels that matter. The result has the same bits as the steps run one by one.
class Transform {
 public:
  explicit Transform(Size source) : before_(source) {}

  Size size() const { return last().size; }

  // Whatever lies outside the image is zero.
  void crop(const Rect& rect);
  void flip();
  void flip_rows() { last().upended = !last().upended; }
  void warp(const Warp& warp);
  // Throws Error if the image is empty, or the intermediate image would be too large.
  void resize(Size size, Filter filter);

  // Call it after the last step. Returns the region of the source that run() needs, which may be empty.
  Rect prepare();
  // `pixels` are those of that region.
  void run(const Image& pixels, const Output& output) const;

 private:
  // A part of an input, perhaps mirrored, placed on a background of zeros.
  struct Window {
    explicit Window(Size input) : size(input), part(Rect::all_of(input)) {}

    void crop(Rect rect);
    void flip();
    bool padded() const { return part.size() != size; }

    Size size;
    Rect part;
    int top = 0;
    int left = 0;
    bool mirrored = false;
    bool upended = false;  // the members above describe it before its rows are reversed
  };

  const Window& last() const { return after_ ? *after_ : before_; }
  Window& last() { return after_ ? *after_ : before_; }

  template <typename RowOfPart>
  static void write(const Window& window, const Image& format, const Output& output, RowOfPart row_of_part);
  static void copy(const Window& window, const Image& part, const Output& output);

  Window before_;
  std::optional<Window> after_;  // of the resized image
  Size resized_;
  Filter filter_ = Filter::Bilinear;
  std::optional<Warp> warp_;
  Rect warped_;  // what the warp reads
  std::optional<Taps> down_;
  std::optional<Taps> across_;
};

}  // namespace headrace::image
