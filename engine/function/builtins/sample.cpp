#include "function/builtins/sample.h"

#include <algorithm>
#include <cmath>

#include "function/builtins/arguments.h"
#include "function/image/annotations.h"
#include "function/trace/indexing.h"
#include "function/trace/join.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

using image::Filter;

// Only a scalar, such as an id or a path, is safe to pass on unchanged without a known role.
std::vector<Role> roles_in(const BuiltinCall& call, const Collection& sample) {
  std::vector<Role> roles;
  for (size_t i = 0; i < sample.keys.size(); ++i) {
    const std::string& key = sample.keys[i];
    const Role role = role_of(key);
    const bool has_axes = shape_of(call.builder, sample.items[i]).rank() > 0;
    const bool placed = role != Role::Other && (role != Role::ByBox || sample.find("boxes") != nullptr);
    if (has_axes && !placed && key != "captions") {
      fail(
          "{}: cannot tell how to move the dict's {}. Call an image `image` or `NAME_image`, a label map "
          "`mask` or `NAME_mask`, the boxes `boxes`, and what has a row for each box `masks`, `keypoints`, "
          "`labels` or "
          "`box_NAME`. Leave the rest out of the dict.",
          call.name, key);
    }
    roles.push_back(has_axes || key == "image" || key == "mask" ? role : Role::Other);
  }
  if (roles.empty() || std::ranges::min(roles) > Role::Mask)
    fail("{}: the dict needs an image or a mask.", call.name);
  return roles;
}

ValueId image_or_clip(const BuiltinCall& call, const Value& value, std::string_view what) {
  return is_clip(call.builder, value) ? value.get<Symbol>()->id : as_image(call, value, what);
}

ValueId sides_of(Builder& builder, ValueId pixels) {
  const Shape shape = builder.type(pixels).shape;
  if (shape.rank() == 4)
    return to_tensor(builder, make_list({size_along(builder, pixels, 1), size_along(builder, pixels, 2)}));
  if (shape[0] == kUnknownSize || shape[1] == kUnknownSize)
    return builder.emit<ImageSize>({pixels}, Recipe{});
  return builder.constant(Tensor::of<int64_t>({2}, {shape[0], shape[1]}));
}

class StepTracer {
 public:
  StepTracer(BuiltinCall& call, Geometry geometry)
      : call_(call),
        builder_(call.builder),
        geometry_(std::move(geometry)),
        link_{.step = geometry_.step(geometry_.filter), .position = builder_.position} {
    if (link_.step->random()) link_.random_stream = call.new_random_stream();
    if (geometry_.matrix) settings_.push_back(*geometry_.matrix);
    if (geometry_.takes_size) read_size();
  }

  Value trace() {
    if (const Collection* sample = call_["x"].dict()) return trace_sample(*sample);
    if (geometry_.mask_fill != 0)
      fail(R"({}: mask_fill is for the mask of a dict, as in {{"image": image, "mask": mask}}.)", name());
    return Symbol{moved(image_or_clip(call_, call_["x"], "x"), link_, "x")};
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
    settings_.push_back(call_.tensor("size", DType::Int64));
    link_.target_is_input = true;
  }

  std::vector<ValueId> with_settings(std::vector<ValueId> inputs) const {
    inputs.insert(inputs.end(), settings_.begin(), settings_.end());
    return inputs;
  }

  ValueId each_moved(ValueId stack, const Recipe::Link& link, std::string_view what) {
    return to_tensor(
        builder_,
        map_rows(
            builder_, stack, [&](const Symbol& row) { return Symbol{moved(row.id, link, what)}; }, true));
  }

  ValueId moved(ValueId pixels, const Recipe::Link& link, std::string_view what) {
    const TensorType type = builder_.type(pixels);
    if (type.shape.rank() == 4) return each_moved(pixels, link, what);
    if (link.step->filter() != Filter::Nearest && type.dtype != DType::UInt8 &&
        type.dtype != DType::Float32) {
      fail(R"({0}: only uint8 and float32 are interpolated, and {1} is {2}. Write float32({1}), or )"
           R"(method="nearest" for labels.)",
           name(), what, to_string(type));
    }
    for (const double level : link.step->fill()) {
      if (!is_float(type.dtype) && (level != std::floor(level) || std::abs(level) > 1e15 ||
                                    !literals_fit(static_cast<int64_t>(level), type.dtype)))
        fail("{}: fill is {}, which {} cannot hold.", name(), level, name_of(type.dtype));
    }
    std::vector<ValueId> inputs{pixels};
    if (!link.follower.empty()) inputs.push_back(sides_);
    return builder_.emit<ImageChain>(with_settings(std::move(inputs)), Recipe{.links = {link}}, type);
  }

  Recipe::Link for_labels(Recipe::Link link) const {
    link.step = geometry_.mask_step ? geometry_.mask_step : geometry_.step(Filter::Nearest);
    return link;
  }

  ValueId moved_mask(ValueId mask, const Recipe::Link& link, std::string_view what) {
    if (geometry_.mask_fill == 0) return moved(mask, for_labels(link), what);
    if (const TensorType type = builder_.type(mask); !is_integer(type.dtype))
      fail("{}: mask_fill needs a mask of integers, but {} is {}.", name(), what, to_string(type));
    // XOR with the fill before and after the step restores the labels, and turns zero padding into the fill.
    const auto toggled = [&](ValueId value) {
      return to_tensor(builder_, binary(builder_, "^", Symbol{value}, geometry_.mask_fill));
    };
    return toggled(moved(toggled(mask), for_labels(link), what));
  }

  ValueId moved_instances(ValueId masks, const Recipe::Link& link, ValueId moved_leader) {
    const TensorType type = builder_.type(masks);
    if (type.shape.rank() != 3 || type.dtype == DType::Bytes)
      fail("{}: masks must be [count, height, width], not {}.", name(), to_string(type));
    const ValueId stack = each_moved(masks, for_labels(link), "masks");
    if (builder_.type(stack).shape.without_leading().is_known()) return stack;
    // A stack of no masks still has the image's sides.
    std::vector<Value> sizes = items_of(builder_, Symbol{sides_of(builder_, moved_leader)});
    sizes.insert(sizes.begin(), size_along(builder_, masks, 0));
    return to_tensor(builder_, call_builtin(call_, "reshape", {Symbol{stack}, make_list(std::move(sizes))}));
  }

  ValueId moved_boxes(const Value& boxes, ValueId leading) {
    std::vector<ValueId> inputs = with_settings({cast(builder_, boxes, DType::Float32), sides_});
    if (const auto file = builder_.photos.find(leading); file != builder_.photos.end())
      inputs.push_back(file->second);
    return builder_.emit<MoveBoxes>(std::move(inputs), link_);
  }

  Value trace_sample(const Collection& sample) {
    const std::vector<Role> roles = roles_in(call_, sample);
    const size_t leader = std::ranges::min_element(roles) - roles.begin();
    link_.shared = true;
    const ValueId leading = image_or_clip(call_, sample.items[leader], sample.keys[leader]);
    sides_ = sides_of(builder_, leading);
    std::optional<ValueId> boxes;
    if (const Value* given = sample.find("boxes")) boxes = moved_boxes(*given, leading);
    const ValueId led = roles[leader] == Role::Mask ? moved_mask(leading, link_, sample.keys[leader])
                                                    : moved(leading, link_, sample.keys[leader]);

    std::vector<Value> items = sample.items;
    for (size_t i = 0; i < items.size(); ++i) {
      const std::string& key = sample.keys[i];
      const Role role = roles[i];
      if (role == Role::Other) continue;
      Recipe::Link link = link_;
      link.follower = key;
      ValueId value = i == leader           ? led
                      : role == Role::Image ? moved(image_or_clip(call_, items[i], key), link, key)
                      : role == Role::Mask  ? moved_mask(image_or_clip(call_, items[i], key), link, key)
                      : role == Role::Masks ? moved_instances(to_tensor(builder_, items[i]), link, led)
                      : role == Role::Boxes ? boxes.value_or(-1)
                      : role == Role::ByBox
                          ? to_tensor(builder_, items[i])
                          : builder_.emit<MoveKeypoints>(
                                with_settings({cast(builder_, items[i], DType::Float32), sides_}), link_,
                                geometry_.flip_order);
      const bool is_by_box =
          role > Role::Mask && (role != Role::Keypoints || builder_.type(value).shape.rank() == 3);
      if (boxes && is_by_box && geometry_.crops)
        value = builder_.emit<VisibleRows>({value, *boxes}, name(), key);
      items[i] = Symbol{value};
    }
    return make_collection(Collection::Kind::Dict, std::move(items), sample.keys);
  }

  BuiltinCall& call_;
  Builder& builder_;
  Geometry geometry_;
  Recipe::Link link_;
  std::vector<ValueId> settings_;  // the step's own inputs
  ValueId sides_ = -1;             // of the sample's first image, before the step
};

}  // namespace

Role role_of(std::string_view key) {
  if (key == "image" || key.ends_with("_image") || key == "clip" || key == "video") return Role::Image;
  if (key == "mask" || key.ends_with("_mask")) return Role::Mask;
  if (key == "masks") return Role::Masks;
  if (key == "boxes") return Role::Boxes;
  if (key == "keypoints") return Role::Keypoints;
  return key == "labels" || key == "iscrowd" || key.starts_with("box_") ? Role::ByBox : Role::Other;
}

Value trace_geometry(BuiltinCall& call, Geometry geometry) {
  return StepTracer(call, std::move(geometry)).trace();
}

ValueId sides_of_sample(const BuiltinCall& call) {
  const Collection* sample = call["x"].dict();
  if (sample == nullptr) return sides_of(call.builder, image_or_clip(call, call["x"], "x"));
  const std::vector<Role> roles = roles_in(call, *sample);
  const size_t leader = std::ranges::min_element(roles) - roles.begin();
  return sides_of(call.builder, image_or_clip(call, sample->items[leader], sample->keys[leader]));
}

}  // namespace headrace::fn
