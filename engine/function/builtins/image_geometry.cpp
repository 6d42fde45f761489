// The built-ins that move pixels.
#include <algorithm>
#include <ranges>

#include "function/builtins/arguments.h"
#include "function/builtins/sample.h"
#include "function/trace/conversion.h"

namespace headrace::fn {
namespace {

using image::Filter;

Filter filter_argument(const BuiltinCall& call) {
  const auto* found = std::find(kFilterNames.begin(), kFilterNames.end(), call.text("method"));
  if (found == kFilterNames.end()) call.reject("method", R"("bilinear", "bicubic" or "nearest")");
  return static_cast<Filter>(found - kFilterNames.begin());
}

Value trace_crop(BuiltinCall& call, const ImageStepPtr& step) {
  return trace_geometry(
      call, {.step = [&](Filter) { return step; }, .crops = true, .mask_fill = call.integer("mask_fill")});
}

Value trace_resize(BuiltinCall& call) {
  return trace_geometry(call, {.step = resize_step, .filter = filter_argument(call)});
}

Value trace_center_crop(BuiltinCall& call) { return trace_crop(call, center_crop_step()); }

Value trace_random_crop(BuiltinCall& call) {
  const std::vector<int64_t> given = call.integers("padding");
  const auto out_of_range = [](int64_t pixels) { return pixels < 0 || pixels > image::kMaxSide; };
  if (given.empty() || 4 % given.size() != 0 || std::any_of(given.begin(), given.end(), out_of_range)) {
    call.reject("padding",
                "a number of pixels, [left and right, top and bottom] or [left, top, right, bottom]");
  }
  const auto side = [&](size_t index) { return static_cast<int>(given[index % given.size()]); };
  return trace_crop(call, random_crop_step({side(0), side(1), side(2), side(3), call.flag("pad_if_needed")}));
}

Value trace_random_resized_crop(BuiltinCall& call) {
  const Interval scale = scale_argument(call);
  const Interval ratio =
      interval_argument(call, "ratio", {1e-6, 1e6}, "[low, high], as positive widths over heights");
  const auto step = [&](Filter filter) { return random_resized_crop_step(scale, ratio, filter); };
  return trace_geometry(call, {.step = step, .filter = filter_argument(call), .crops = true});
}

Value trace_random_flip(BuiltinCall& call) {
  const bool rows = call.integer("axis", 0, 1) == 0;
  std::vector<int64_t> order;
  if (!call["flip_order"].is_none()) order = call.integers("flip_order");
  if (!std::ranges::is_permutation(order, std::views::iota(int64_t{0}, std::ssize(order))))
    call.reject("flip_order", "a list with each keypoint's number once");
  const auto step = [&](Filter) { return random_flip_step(probability_argument(call), rows); };
  return trace_geometry(call, {.step = step, .takes_size = false, .flip_order = std::move(order)});
}

Value trace_warp(BuiltinCall& call) {
  const Filter filter = filter_argument(call);
  if (filter == Filter::Bicubic) call.reject("method", R"("nearest" or "bilinear")");
  const ValueId matrix = call.tensor("matrix", DType::Float64);
  if (const Shape shape = call.builder.type(matrix).shape; shape != Shape{2, 3} && shape != Shape{3, 3})
    call.reject("matrix", "two or three rows of three numbers");
  const std::vector<double> fill = call.numbers("fill");
  if (fill.empty()) call.reject("fill", "a number, or one for each channel");
  const bool keeps_sides = call["size"].is_none();
  return trace_geometry(call,
                        {.step = [&](Filter) { return warp_step(call.name, filter, fill, keeps_sides); },
                         .mask_step = warp_step(call.name, Filter::Nearest, {0}, keeps_sides),
                         .filter = filter,
                         .matrix = matrix,
                         .takes_size = !keeps_sides,
                         .crops = true,
                         .mask_fill = call.integer("mask_fill")});
}

}  // namespace

void add_geometry_builtins(BuiltinList& list) {
  list.add(
      "resize", R"(x, size, method="bilinear")",
      "Resizes to `[height, width]`, or so that the shorter side is `size`. `method` is bilinear or bicubic, "
      "both "
      "antialiased, or nearest. The type is kept. From here to `warp`, and in `random_affine`, `rotate`, "
      "`random_perspective` and `letterbox`, `x` may be a [dict of an "
      "image, its mask and its boxes](images.md#masks-and-boxes).",
      trace_resize);
  list.add(
      "center_crop", "x, size, mask_fill=0",
      "The middle `[height, width]` of an image, or a square for one number. A smaller image is padded with "
      "zeros.",
      trace_center_crop);
  list.add(
      "random_crop", "x, size, padding=0, pad_if_needed=False, mask_fill=0",
      "A crop at a random place, after padding with zeros: one number for all sides, `[left and right, top "
      "and bottom]` or "
      "`[left, top, right, bottom]`. It is an error if the image is still too small, unless `pad_if_needed`.",
      trace_random_crop);
  list.add(
      "random_resized_crop", R"(x, size, scale=[0.08, 1], ratio=[3/4, 4/3], method="bilinear")",
      "Crops a random share `scale` of the area, with a random `ratio` of width to height, and resizes it to "
      "`[height, "
      "width]` or a square.",
      trace_random_resized_crop);
  list.add("random_flip", "x, p=0.5, axis=1, flip_order=None",
           "Mirrors an image with probability `p`: left to right, or with `axis=0` top to bottom. "
           "`flip_order` names each keypoint's mirror image.",
           trace_random_flip);
  list.add("warp", R"(x, matrix, size=None, method="nearest", fill=0, mask_fill=0)",
           "Moves each point `[x, y, 1]` by a 2 × 3 or 3 × 3 matrix, into an image of `[height, width]` or "
           "of the same size. `method` is nearest or bilinear, and `fill` shows where nothing lands.",
           trace_warp);
  list.add("_sides", "x", "The height and width of an image, a clip or a sample.",
           [](BuiltinCall& call) { return Symbol{sides_of_sample(call)}; });
  list.add("_role", "key", "What a sample's key holds: an image, a mask, rows by box, or other.",
           [](BuiltinCall& call) {
             const Role role = role_of(call.text("key"));
             return std::string(role == Role::Image   ? "image"
                                : role == Role::Mask  ? "mask"
                                : role == Role::Other ? "other"
                                                      : "rows");
           });
}

}  // namespace headrace::fn
