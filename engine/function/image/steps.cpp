#include "function/image/steps.h"

#include <algorithm>
#include <cmath>

namespace headrace::fn {
namespace {

using image::Filter;
using image::Rect;
using image::Size;

Attribute method(Filter filter) {
  return {"method", std::string(kFilterNames.at(static_cast<size_t>(filter)))};
}

class Resize final : public ImageStep {
 public:
  explicit Resize(Filter filter) : filter_(filter) {}

  std::string_view name() const override { return "resize"; }
  Attributes attributes() const override { return {method(filter_)}; }
  bool resizes() const override { return true; }
  Filter filter() const override { return filter_; }

  Shape result_sides(const Shape& sides, const std::optional<TargetSize>& target) const override {
    if (!target || !target->single) return ImageStep::result_sides(sides, target);
    if (!sides.is_known()) return {kUnknownSize, kUnknownSize};
    const Size size = resized(image::checked_size(sides[0], sides[1]), *target);
    return {size.height, size.width};
  }

  Move plan(Size size, const TargetSize& target, const Draws& /*draws*/) const override {
    return {.resize = resized(size, target), .filter = filter_};
  }

 private:
  static Size resized(Size size, const TargetSize& target) {
    if (!target.single || size.empty()) return target.size;
    const int64_t side = target.size.height;
    const int shorter = std::min(size.height, size.width);
    return image::checked_size(side * size.height / shorter, side * size.width / shorter);
  }

  Filter filter_;
};

class CenterCrop final : public ImageStep {
 public:
  std::string_view name() const override { return "center_crop"; }

  Move plan(Size size, const TargetSize& target, const Draws& /*draws*/) const override {
    const auto offset = [](int room) { return room < 0 ? room / 2 : round_to_pixels(room / 2.0); };
    const auto [height, width] = target.size;
    return {.crop = Rect{offset(size.height - height), offset(size.width - width), height, width}};
  }
};

class RandomCrop final : public ImageStep {
 public:
  explicit RandomCrop(Padding padding) : padding_(padding) {}

  std::string_view name() const override { return "random_crop"; }
  Attributes attributes() const override {
    return {{"padding", std::vector<int64_t>{padding_.left, padding_.top, padding_.right, padding_.bottom}},
            Attribute::flag("pad_if_needed", padding_.if_needed)};
  }
  bool random() const override { return true; }

  Move plan(Size size, const TargetSize& target, const Draws& draws) const override {
    const Size padded{size.height + padding_.top + padding_.bottom,
                      size.width + padding_.left + padding_.right};
    const auto [height, width] = target.size;
    if (!padding_.if_needed && (height > padded.height || width > padded.width)) {
      fail("cannot crop [{}, {}] from an image of [{}, {}]{}. Resize it first, or pass pad_if_needed=True.",
           height, width, padded.height, padded.width, padded == size ? "" : " with its padding");
    }
    const auto bits = draws.block(0);
    const auto offset = [](int room, uint32_t own) {
      return random_offset(std::abs(room), own) + std::min(room, 0);
    };
    return {.crop = Rect{offset(padded.height - height, bits[0]) - padding_.top,
                         offset(padded.width - width, bits[1]) - padding_.left, height, width}};
  }

 private:
  Padding padding_;
};

class RandomResizedCrop final : public ImageStep {
 public:
  RandomResizedCrop(Interval scale, Interval ratio, Filter filter)
      : scale_(scale),
        ratio_(ratio),
        log_ratio_{std::log(ratio.low), std::log(ratio.high)},
        filter_(filter) {}

  std::string_view name() const override { return "random_resized_crop"; }
  Attributes attributes() const override {
    return {{"scale", scale_.ends()}, {"ratio", ratio_.ends()}, method(filter_)};
  }
  bool random() const override { return true; }
  bool resizes() const override { return true; }
  Filter filter() const override { return filter_; }

  Move plan(Size size, const TargetSize& target, const Draws& draws) const override {
    if (size.empty()) return {.resize = target.size};  // which fails, as for any resize
    return {.crop = choose(size, draws), .resize = target.size, .filter = filter_};
  }

 private:
  Rect choose(Size size, const Draws& draws) const {
    constexpr int kAttempts = 10;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const auto bits = draws.block(attempt);
      const double area = static_cast<double>(size.pixels()) * scale_.at(bits[0]);
      const double ratio = std::exp(log_ratio_.at(bits[1]));
      const int height = round_to_pixels(std::sqrt(area / ratio));
      const int width = round_to_pixels(std::sqrt(area * ratio));
      if (height > 0 && height <= size.height && width > 0 && width <= size.width) {
        return {random_offset(size.height - height, bits[2]), random_offset(size.width - width, bits[3]),
                height, width};
      }
    }
    // The largest central crop of an allowed ratio.
    const int height = std::clamp(round_to_pixels(size.width / ratio_.low), 1, size.height);
    const int width = std::clamp(round_to_pixels(size.height * ratio_.high), 1, size.width);
    return {(size.height - height) / 2, (size.width - width) / 2, height, width};
  }

  Interval scale_;
  Interval ratio_;
  Interval log_ratio_;
  Filter filter_;
};

class RandomFlip final : public ImageStep {
 public:
  RandomFlip(double probability, bool rows) : probability_(probability), rows_(rows) {}

  std::string_view name() const override { return "random_flip"; }
  Attributes attributes() const override {
    Attributes all{{"p", probability_}};
    if (rows_) all.push_back({"axis", int64_t{0}});
    return all;
  }
  bool random() const override { return true; }

  bool keeps_sides() const override { return true; }

  Move plan(Size /*size*/, const TargetSize& /*target*/, const Draws& draws) const override {
    const bool flips = draws.uniform(0) < probability_;
    return {.flip = flips && !rows_, .flip_rows = flips && rows_};
  }

 private:
  double probability_;
  bool rows_;
};

class Warp final : public ImageStep {
 public:
  Warp(std::string builtin, Filter filter, std::vector<double> fill, bool keeps_sides)
      : builtin_(std::move(builtin)), filter_(filter), fill_(std::move(fill)), keeps_sides_(keeps_sides) {}

  std::string_view name() const override { return builtin_; }
  Attributes attributes() const override { return {method(filter_), {"fill", fill_}}; }
  bool keeps_sides() const override { return keeps_sides_; }
  bool warps() const override { return true; }
  Filter filter() const override { return filter_; }
  std::span<const double> fill() const override { return fill_; }
  Move plan(Size size, const TargetSize& target, const Draws& /*draws*/) const override {
    image::Warp warp;
    warp.size = keeps_sides_ ? size : target.size;
    warp.filter = filter_;
    warp.fill = fill_;
    return {.warp = warp};
  }

 private:
  std::string builtin_;
  Filter filter_;
  std::vector<double> fill_;
  bool keeps_sides_;
};

class Slice final : public ImageStep {
 public:
  Slice(IndexItem rows, IndexItem columns) : rows_(rows), columns_(columns) {}

  std::string_view name() const override { return "slice"; }
  Attributes attributes() const override {
    return {Attribute::unlabelled("subscript",
                                  fmt::format("[{}:{},{}:{}]", to_string(rows_.start), to_string(rows_.stop),
                                              to_string(columns_.start), to_string(columns_.stop)))};
  }

  Shape result_sides(const Shape& sides, const std::optional<TargetSize>& /*target*/) const override {
    const auto length = [](const IndexItem& range, int64_t side) {
      return side == kUnknownSize ? kUnknownSize : within(range, side).second;
    };
    return {length(rows_, sides[0]), length(columns_, sides[1])};
  }

  Move plan(Size size, const TargetSize& /*target*/, const Draws& /*draws*/) const override {
    const std::pair<int, int> rows = within(rows_, size.height);
    const std::pair<int, int> columns = within(columns_, size.width);
    return {.crop = Rect{rows.first, columns.first, rows.second, columns.second}};
  }

 private:
  // The first index and the count.
  static std::pair<int64_t, int64_t> within(const IndexItem& range, int64_t side) {
    const SliceRange taken = resolve_slice(range.start.read({}), range.stop.read({}), 1, side);
    return {taken.first, taken.count};
  }

  IndexItem rows_;
  IndexItem columns_;
};

}  // namespace

int round_to_pixels(double length) {
  return static_cast<int>(std::lrint(std::min(length, 2.0 * image::kMaxSide)));
}

TargetSize TargetSize::of(std::span<const int64_t> numbers) {
  if (numbers.empty() || numbers.size() > 2)
    fail("size must be one number or [height, width], not {} numbers.", numbers.size());
  for (const int64_t number : numbers) {
    if (number < 1) fail("size must be at least 1, not {}.", number);
  }
  return {image::checked_size(numbers.front(), numbers.back()), numbers.size() == 1};
}

Shape ImageStep::result_sides(const Shape& sides, const std::optional<TargetSize>& target) const {
  if (keeps_sides()) return sides;
  return target ? Shape{target->size.height, target->size.width} : Shape{kUnknownSize, kUnknownSize};
}

ImageStepPtr resize_step(Filter filter) { return std::make_shared<Resize>(filter); }
ImageStepPtr center_crop_step() { return std::make_shared<CenterCrop>(); }
ImageStepPtr random_crop_step(Padding padding) { return std::make_shared<RandomCrop>(padding); }
ImageStepPtr random_resized_crop_step(Interval scale, Interval ratio, Filter filter) {
  return std::make_shared<RandomResizedCrop>(scale, ratio, filter);
}
ImageStepPtr random_flip_step(double probability, bool rows) {
  return std::make_shared<RandomFlip>(probability, rows);
}
ImageStepPtr warp_step(std::string builtin, Filter filter, std::vector<double> fill, bool keeps_sides) {
  return std::make_shared<Warp>(std::move(builtin), filter, std::move(fill), keeps_sides);
}
ImageStepPtr slice_step(IndexItem rows, IndexItem columns) { return std::make_shared<Slice>(rows, columns); }

}  // namespace headrace::fn
