#pragma once

#include "function/image/image_chain.h"

namespace headrace::cuda {

// Where each pixel of one image's result comes from, after crops and flips around at most one resize or warp.
// But for a warp the two axes are independent, so a kernel needs only a few numbers, or a short table, for
// each.
class ImageGeometry {
 public:
  // The length of `axes`, which the prelude's `moved`, `nearest` and `interpolated` take.
  static constexpr int kWords = 8;
  // The prelude's `warped` takes the axes before and after, the region that it reads, and the matrix.
  static constexpr int kWarpWords = 2 * kWords + 4 + 9;

  explicit ImageGeometry(image::Size source);

  image::Size size() const;
  void crop(const image::Rect& part);
  // Throws Error for a resize that the CPU would refuse.
  void resize(image::Size to, image::Filter filter);
  void warp(const image::Warp& warp);
  void flip() { last(axes_[1]).flip(); }
  void flip_rows() { last(axes_[0]).flip(); }
  // The source's pixels that are read. It may be empty.
  image::Rect needed() const;

  // These count the source's rows and columns from the corner of `given`.
  void describe_moves(const image::Rect& given, std::span<int64_t> words) const;
  // Also returns the table of taps, with float32 or fixed-point weights. Throws Error when a result has too
  // many inputs.
  Tensor describe_resize(const image::Rect& given, bool floats, std::span<int64_t> words) const;

 private:
  // Places from `first` to below `end` show the input's `origin + step * place`, and the others are zero.
  struct Window {
    explicit Window(int size = 0) : size(size), end(size) {}

    void crop(int offset, int length);
    void flip();
    int input(int place) const { return origin + step * place; }
    // The inputs that these places show.
    image::Taps::Span inputs(int from, int to) const;

    int size;
    int first = 0;
    int end;
    int origin = 0;
    int step = 1;
  };

  struct Axis {
    Window before;
    Window after;  // of the resized image
    int resized = 0;
    mutable std::optional<image::Taps> taps;  // for what `after` shows, once that is settled
  };

  Window& last(Axis& axis) const { return filter_ || warp_ ? axis.after : axis.before; }
  image::Rect read_by_warp() const;
  // Null when the result shows no pixel of the source.
  const image::Taps* taps_of(const Axis& axis) const;
  image::Taps::Span needed(const Axis& axis) const;
  int table_stride(const Axis& axis) const;
  void fill_table(const Axis& axis, int corner, bool floats, int32_t* table) const;

  std::array<Axis, 2> axes_;  // down, across
  std::optional<image::Filter> filter_;
  std::optional<image::Warp> warp_;
};

}  // namespace headrace::cuda
