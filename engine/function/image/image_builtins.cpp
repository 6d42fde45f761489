#include "function/image/image_builtins.h"

#include <algorithm>
#include <cmath>

#include "function/image/color_jitter.h"
#include "function/image/image_chain.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

ValueId image_argument(const BuiltinCall& call) {
  const ValueId x = call.tensor("x");
  check_image_type(call.builtin.name, call.builder.type(x));
  return x;
}

image::Filter filter_argument(const BuiltinCall& call) {
  const auto* found = std::find(kFilterNames.begin(), kFilterNames.end(), call.text("method"));
  if (found == kFilterNames.end()) call.reject("method", R"("bilinear", "bicubic" or "nearest")");
  const auto filter = static_cast<image::Filter>(found - kFilterNames.begin());

  const TensorType type = call.builder.type(image_argument(call));
  if (filter != image::Filter::Nearest && type.dtype != DType::UInt8 && type.dtype != DType::Float32) {
    fail(
        R"({}: only uint8 and float32 are interpolated, and x is {}. Write float32(x), or method="nearest" for labels.)",
        call.builtin.name, to_string(type));
  }
  return filter;
}

Interval interval_argument(const BuiltinCall& call, std::string_view parameter, Interval allowed,
                           std::string_view expected) {
  const std::vector<double> ends = call.numbers(parameter);
  if (ends.size() != 2 || !(allowed.low <= ends[0] && ends[0] <= ends[1] && ends[1] <= allowed.high)) {
    call.reject(parameter, expected);
  }
  return {ends[0], ends[1]};
}

Value emit_step(BuiltinCall& call, ImageStepPtr step, bool takes_size = true) {
  std::vector<ValueId> inputs{image_argument(call)};
  Recipe::Link link{.step = std::move(step), .position = call.builder.position};
  if (link.step->random()) link.random_stream = call.new_random_stream();

  constexpr std::string_view kSize = "a positive whole number or [height, width]";
  if (takes_size && call.is_literal("size")) {
    const std::vector<int64_t> sides = call.integers("size");
    if (sides.empty() || sides.size() > 2 || std::min(sides.front(), sides.back()) < 1)
      call.reject("size", kSize);
    link.target = TargetSize::of(sides);
  } else if (takes_size) {
    const TensorType type = call.builder.type(call.tensor("size"));
    if (!is_integer(type.dtype) || type.shape.rank() > 1) call.reject("size", kSize);
    inputs.push_back(call.tensor("size", DType::Int64));
    link.target_is_input = true;
  }
  return Symbol{call.builder.emit<ImageChain>(inputs, Recipe{.links = {link}}, call.builder.type(inputs[0]))};
}

Value trace_decode_image(BuiltinCall& call) {
  const ValueId data = call.tensor("data");
  const TensorType type = call.builder.type(data);
  if (type.dtype != DType::Bytes || type.shape.rank() != 0)
    call.reject("data", "the bytes of one image file");
  const int64_t channels = call.integer("channels");
  if (channels != 1 && channels != 3 && channels != 4) call.reject("channels", "1, 3 or 4");

  const Recipe::Decoding decoding{.options = {static_cast<int>(channels), call.flag("orient")},
                                  .draft = call.flag("draft"),
                                  .position = call.builder.position};
  return Symbol{call.builder.emit<ImageChain>({data}, Recipe{.decoding = decoding}, type)};
}

Value trace_resize(BuiltinCall& call) { return emit_step(call, resize_step(filter_argument(call))); }

Value trace_center_crop(BuiltinCall& call) { return emit_step(call, center_crop_step()); }

Value trace_random_crop(BuiltinCall& call) {
  const std::vector<int64_t> given = call.integers("padding");
  const auto out_of_range = [](int64_t pixels) { return pixels < 0 || pixels > image::kMaxSide; };
  if (given.empty() || 4 % given.size() != 0 || std::any_of(given.begin(), given.end(), out_of_range)) {
    call.reject("padding",
                "a number of pixels, [left and right, top and bottom] or [left, top, right, bottom]");
  }
  const auto side = [&](size_t index) { return static_cast<int>(given[index % given.size()]); };
  return emit_step(call, random_crop_step({side(0), side(1), side(2), side(3)}));
}

Value trace_random_resized_crop(BuiltinCall& call) {
  const Interval scale =
      interval_argument(call, "scale", {0, 1e6}, "[low, high], as shares of the image's area");
  const Interval ratio =
      interval_argument(call, "ratio", {1e-6, 1e6}, "[low, high], as positive widths over heights");
  return emit_step(call, random_resized_crop_step(scale, ratio, filter_argument(call)));
}

Value trace_random_flip(BuiltinCall& call) {
  const double probability = call.number("p");
  if (!(probability >= 0 && probability <= 1)) call.reject("p", "from 0 to 1");
  return emit_step(call, random_flip_step(probability), false);
}

std::optional<Interval> jitter_argument(const BuiltinCall& call, std::string_view property) {
  const bool hue = property == "hue";
  const double neutral = hue ? 0 : 1;
  const Interval allowed = hue ? Interval{-0.5, 0.5} : Interval{0, 1e6};
  const std::string_view expected = hue ? "from 0 to 0.5, or [low, high] between -0.5 and 0.5"
                                        : "0 or more, or [low, high] of such factors";

  Interval amounts;
  if (const std::vector<double> given = call.numbers(property); given.size() == 1) {
    if (!(given[0] >= 0 && given[0] <= allowed.high)) call.reject(property, expected);
    amounts = {std::max(neutral - given[0], allowed.low), neutral + given[0]};
  } else {
    amounts = interval_argument(call, property, allowed, expected);
  }
  if (amounts.low == neutral && amounts.high == neutral) return std::nullopt;
  return amounts;
}

Value trace_color_jitter(BuiltinCall& call) {
  ColorJitter::Amounts amounts;
  for (size_t i = 0; i < amounts.size(); ++i) amounts[i] = jitter_argument(call, ColorJitter::kProperties[i]);
  return Symbol{call.builder.emit<ColorJitter>({call.tensor("x")}, amounts, call.new_random_stream())};
}

// None when it is computed, or nested so as to broadcast along other axes than the last.
std::optional<std::vector<float>> plain_statistics(const BuiltinCall& call, std::string_view parameter) {
  const auto is_number = [](const Value& value) { return value.number().has_value(); };
  const std::vector<Value>* items = call[parameter].sequence();
  if (items != nullptr ? !std::all_of(items->begin(), items->end(), is_number) : !is_number(call[parameter]))
    return std::nullopt;
  const std::vector<double> numbers = call.numbers(parameter);
  if (numbers.empty()) call.reject(parameter, "a number, or one for each channel");
  return std::vector<float>(numbers.begin(), numbers.end());
}

Value trace_normalize(BuiltinCall& call) {
  const bool levels = call.builder.type(call.tensor("x")).dtype == DType::UInt8;
  const auto mean = plain_statistics(call, "mean");
  const auto deviation = plain_statistics(call, "std");
  if (!mean || !deviation) {
    const Value centered = binary(call.builder, "-", Symbol{call.tensor("x", DType::Float32)},
                                  Symbol{call.tensor("mean", DType::Float32)});
    return binary(call.builder, "/", centered, Symbol{call.tensor("std", DType::Float32)});
  }

  if (std::count(deviation->begin(), deviation->end(), 0.0F) > 0) call.reject("std", "other than zero");
  if (mean->size() != deviation->size() && std::min(mean->size(), deviation->size()) > 1) {
    fail("normalize: mean has {} values and std has {}. Give each one value, or one for every channel.",
         mean->size(), deviation->size());
  }
  const float top_mean = *std::max_element(mean->begin(), mean->end());
  const float top_deviation = *std::max_element(deviation->begin(), deviation->end());
  if (levels && top_mean > 0 && top_mean < 1 && top_deviation <= 1) {
    call.builder.warn(
        "normalize: x is uint8, from 0 to 255, but mean and std are for values from 0 to 1. Multiply them by "
        "255, or write normalize(x / 255, ...).");
  }
  return Symbol{call.builder.emit<Normalize>({call.tensor("x", levels ? DType::UInt8 : DType::Float32)},
                                             *mean, *deviation)};
}

}  // namespace

void add_image_builtins(std::vector<Builtin>& list) {
  const auto add = [&](const char* name, const char* parameters, const char* help,
                       Value (*trace)(BuiltinCall&)) {
    list.push_back({name, "Images", parameters, help, trace});
  };
  add("decode_image", "data, channels=3, orient=True, draft=False",
      "Decodes a JPEG, PNG, WebP or BMP file to `uint8[height, width, channels]`: grey, RGB or RGBA for 1, 3 "
      "or 4 channels. "
      "`orient` applies the EXIF orientation. `draft` lets a JPEG that goes straight into `resize` or "
      "`random_resized_crop` "
      "be decoded at a smaller scale, which is faster and changes pixels slightly.",
      trace_decode_image);
  add("resize", R"(x, size, method="bilinear")",
      "Resizes to `[height, width]`, or so that the shorter side is `size`. `method` is bilinear or bicubic, "
      "both "
      "antialiased, or nearest. The type is kept.",
      trace_resize);
  add("center_crop", "x, size",
      "The middle `[height, width]` of an image, or a square for one number. A smaller image is padded with "
      "zeros.",
      trace_center_crop);
  add("random_crop", "x, size, padding=0",
      "A crop at a random place, after padding with zeros: one number for all sides, `[left and right, top "
      "and bottom]` or "
      "`[left, top, right, bottom]`. It is an error if the image is still too small.",
      trace_random_crop);
  add("random_resized_crop", R"(x, size, scale=[0.08, 1], ratio=[3/4, 4/3], method="bilinear")",
      "Crops a random share `scale` of the area, with a random `ratio` of width to height, and resizes it to "
      "`[height, "
      "width]` or a square.",
      trace_random_resized_crop);
  add("random_flip", "x, p=0.5", "Mirrors an image left to right, with probability `p`.", trace_random_flip);
  add("color_jitter", "x, brightness=0, contrast=0, saturation=0, hue=0",
      "Changes a uint8 image's colours, in a random order. The first three scale by a factor within that "
      "much of 1, and "
      "`hue` turns the colour wheel by up to that share, at most 0.5. Each may be `[low, high]` instead.",
      trace_color_jitter);
  add("normalize", "x, mean, std",
      "float32 `(x - mean) / std`, with one value or one for each channel. Nothing is divided by 255 first, "
      "so a uint8 "
      "image needs statistics from 0 to 255.",
      trace_normalize);
}

}  // namespace headrace::fn
