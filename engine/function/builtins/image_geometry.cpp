// The built-ins that move pixels. Each takes one image, or a sample: a dict of images, masks, boxes and what
// belongs to the boxes, which all get the same step with the same draws.

#include <algorithm>

#include "function/builtins/arguments.h"
#include "function/image/annotations.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

using image::Filter;

enum class Role : uint8_t { Image, Mask, Boxes, ByBox, Other };

Role role_of(std::string_view key) {
  if (key == "image" || key.ends_with("_image")) return Role::Image;
  if (key == "mask" || key.ends_with("_mask")) return Role::Mask;
  if (key == "boxes") return Role::Boxes;
  return key == "labels" || key.starts_with("box_") ? Role::ByBox : Role::Other;
}

// What differs between the geometric built-ins.
struct Geometry {
  std::function<ImageStepPtr(Filter)> step;
  Filter filter = Filter::Nearest;
  bool takes_size = true;
  bool crops = false;
  int64_t mask_fill = 0;
};

class StepTracer {
 public:
  StepTracer(BuiltinCall& call, Geometry geometry)
      : call_(call),
        builder_(call.builder),
        geometry_(std::move(geometry)),
        link_{.step = geometry_.step(geometry_.filter), .position = builder_.position} {
    if (link_.step->random()) link_.random_stream = call.new_random_stream();
    if (geometry_.takes_size) read_size();
  }

  Value trace() {
    if (const Collection* sample = call_["x"].dict()) return trace_sample(*sample);
    if (geometry_.mask_fill != 0)
      fail(R"({}: mask_fill is for the mask of a dict, as in {{"image": image, "mask": mask}}.)", name());
    return Symbol{moved(image_argument(call_), link_, "x")};
  }

 private:
  const std::string& name() const { return call_.name; }

  void read_size() {
    constexpr std::string_view kSize = "a positive whole number or [height, width]";
    if (call_.is_literal("size")) {
      const std::vector<int64_t> sides = call_.integers("size");
      if (sides.empty() || sides.size() > 2 || std::min(sides.front(), sides.back()) < 1)
        call_.reject("size", kSize);
      link_.target = TargetSize::of(sides);
      return;
    }
    const TensorType type = builder_.type(call_.tensor("size"));
    if (!is_integer(type.dtype) || type.shape.rank() > 1) call_.reject("size", kSize);
    target_ = call_.tensor("size", DType::Int64);
    link_.target_is_input = true;
  }

  std::vector<ValueId> with_target(std::vector<ValueId> inputs) const {
    if (target_) inputs.push_back(*target_);
    return inputs;
  }

  ValueId moved(ValueId pixels, const Recipe::Link& link, std::string_view what) {
    const TensorType type = builder_.type(pixels);
    const bool interpolates = link.step == link_.step && geometry_.filter != Filter::Nearest;
    if (interpolates && type.dtype != DType::UInt8 && type.dtype != DType::Float32) {
      fail(R"({0}: only uint8 and float32 are interpolated, and {1} is {2}. Write float32({1}), or )"
           R"(method="nearest" for labels.)",
           name(), what, to_string(type));
    }
    std::vector<ValueId> inputs{pixels};
    if (!link.follower.empty()) inputs.push_back(sides_);
    return builder_.emit<ImageChain>(with_target(std::move(inputs)), Recipe{.links = {link}}, type);
  }

  ValueId moved_mask(ValueId mask, Recipe::Link link, std::string_view what) {
    link.step = geometry_.step(Filter::Nearest);
    if (geometry_.mask_fill == 0) return moved(mask, link, what);
    if (const TensorType type = builder_.type(mask); !is_integer(type.dtype))
      fail("{}: mask_fill needs a mask of integers, but {} is {}.", name(), what, to_string(type));
    // XOR with the fill before and after the step restores the labels, and turns zero padding into the fill.
    const auto toggled = [&](ValueId value) {
      return to_tensor(builder_, binary(builder_, "^", Symbol{value}, geometry_.mask_fill));
    };
    return toggled(moved(toggled(mask), link, what));
  }

  ValueId sides_of(ValueId pixels) {
    const TensorType type = builder_.type(pixels);
    if (type.shape[0] == kUnknownSize || type.shape[1] == kUnknownSize)
      return builder_.emit<ImageSize>({pixels}, Recipe{});
    return builder_.constant(Tensor::of<int64_t>({2}, {type.shape[0], type.shape[1]}));
  }

  // Only a scalar, such as an id or a path, is safe to pass on unchanged without a known role.
  std::vector<Role> roles_in(const Collection& sample) const {
    std::vector<Role> roles;
    for (size_t i = 0; i < sample.keys.size(); ++i) {
      const std::string& key = sample.keys[i];
      const Role role = role_of(key);
      const bool has_axes = shape_of(builder_, sample.items[i]).rank() > 0;
      const bool placed = role != Role::Other && (role != Role::ByBox || sample.find("boxes") != nullptr);
      if (has_axes && !placed) {
        fail(
            "{}: cannot tell how to move the dict's {}. Call an image `image` or `NAME_image`, a label map "
            "`mask` or `NAME_mask`, the boxes `boxes`, and what has a row for each box `labels` or "
            "`box_NAME`. Leave the rest out of the dict.",
            name(), key);
      }
      roles.push_back(has_axes || key == "image" || key == "mask" ? role : Role::Other);
    }
    return roles;
  }

  Value trace_sample(const Collection& sample) {
    const std::vector<Role> roles = roles_in(sample);
    const size_t leader = std::ranges::min_element(roles) - roles.begin();
    if (roles.empty() || roles[leader] > Role::Mask) fail("{}: the dict needs an image or a mask.", name());
    link_.shared = true;
    const ValueId leading = as_image(call_, sample.items[leader], sample.keys[leader]);
    sides_ = sides_of(leading);

    std::optional<ValueId> boxes;
    if (const Value* given = sample.find("boxes"))
      boxes = builder_.emit<MoveBoxes>(with_target({cast(builder_, *given, DType::Float32), sides_}), link_);

    std::vector<Value> items = sample.items;
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string& key = sample.keys[i];
      if (roles[i] <= Role::Mask) {
        Recipe::Link link = link_;
        if (i != leader) link.follower = key;
        const ValueId pixels = i == leader ? leading : as_image(call_, items[i], key);
        items[i] = Symbol{roles[i] == Role::Mask ? moved_mask(pixels, link, key) : moved(pixels, link, key)};
      } else if (roles[i] != Role::Other && boxes) {
        const ValueId rows = roles[i] == Role::Boxes ? *boxes : to_tensor(builder_, items[i]);
        items[i] = Symbol{geometry_.crops ? builder_.emit<VisibleRows>({rows, *boxes}, name(), key) : rows};
      }
    }
    return make_collection(Collection::Kind::Dict, std::move(items), sample.keys);
  }

  BuiltinCall& call_;
  Builder& builder_;
  Geometry geometry_;
  Recipe::Link link_;
  std::optional<ValueId> target_;
  ValueId sides_ = -1;  // of the sample's first image, before the step
};

Filter filter_argument(const BuiltinCall& call) {
  const auto* found = std::find(kFilterNames.begin(), kFilterNames.end(), call.text("method"));
  if (found == kFilterNames.end()) call.reject("method", R"("bilinear", "bicubic" or "nearest")");
  return static_cast<Filter>(found - kFilterNames.begin());
}

Value trace_crop(BuiltinCall& call, const ImageStepPtr& step) {
  return StepTracer(
             call,
             {.step = [&](Filter) { return step; }, .crops = true, .mask_fill = call.integer("mask_fill")})
      .trace();
}

Value trace_resize(BuiltinCall& call) {
  return StepTracer(call, {.step = resize_step, .filter = filter_argument(call)}).trace();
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
  return StepTracer(call, {.step = step, .filter = filter_argument(call), .crops = true}).trace();
}

Value trace_random_flip(BuiltinCall& call) {
  const auto step = [&](Filter) { return random_flip_step(probability_argument(call)); };
  return StepTracer(call, {.step = step, .takes_size = false}).trace();
}

}  // namespace

void add_geometry_builtins(BuiltinList& list) {
  list.add(
      "resize", R"(x, size, method="bilinear")",
      "Resizes to `[height, width]`, or so that the shorter side is `size`. `method` is bilinear or bicubic, "
      "both "
      "antialiased, or nearest. The type is kept. From here to `random_flip`, `x` may be a [dict of an "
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
  list.add("random_flip", "x, p=0.5", "Mirrors an image left to right, with probability `p`.",
           trace_random_flip);
}

}  // namespace headrace::fn
