#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "function/builtins/arguments.h"
#include "function/image/annotations.h"
#include "function/image/blur.h"
#include "function/image/color_jitter.h"
#include "function/image/encode_jpeg.h"
#include "function/image/rand_augment.h"
#include "function/image/random_erasing.h"
#include "function/image/video.h"
#include "function/ops/roll.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

ValueId file_argument(const BuiltinCall& call) {
  const ValueId data = call.tensor("data");
  if (call.builder.type(data) != TensorType{DType::Bytes, {}})
    call.reject("data",
                call.name == "decode_video" ? "the bytes of one video file" : "the bytes of one image file");
  return data;
}

Value trace_decode_image(BuiltinCall& call) {
  const ValueId data = file_argument(call);
  image::DecodeOptions options{.channels = 0, .orient = call.flag("orient")};
  if (!call["channels"].is_none()) {
    const int64_t channels = call.integer("channels");
    if (channels != 1 && channels != 3 && channels != 4) call.reject("channels", "1, 3, 4 or None");
    options.channels = static_cast<int>(channels);
  }
  if (!call["dtype"].is_none()) {
    options.dtype = call.dtype("dtype");
    if (options.dtype != DType::UInt8 && options.dtype != DType::UInt16 && options.dtype != DType::Float32)
      fail("decode_image: dtype must be uint8, uint16 or float32, not {}.", name_of(*options.dtype));
  }
  const Recipe::Decoding decoding{
      .options = options, .draft = call.flag("draft"), .position = call.builder.position};
  const ValueId pixels =
      call.builder.emit<ImageChain>({data}, Recipe{.decoding = decoding}, call.builder.type(data));
  if (options.orient) call.builder.photos[pixels] = data;
  return Symbol{pixels};
}

Value trace_decode_video(BuiltinCall& call) {
  using Start = DecodeVideo::Start;
  Builder& builder = call.builder;
  std::vector<ValueId> inputs{file_argument(call)};
  DecodeVideo::Clip clip{.position = builder.position};
  // The file is opened instead, so that only the part that is needed is read.
  if (const auto path = builder.paths.find(inputs[0]); path != builder.paths.end()) {
    inputs[0] = path->second;
    clip.locate = file_locator(builder.options());
  }
  const auto setting = [&](const char* parameter, int least) {
    if (call[parameter].integer().value_or(least) < least)
      call.reject(parameter, fmt::format("at least {}", least));
    return to_setting(builder, call[parameter], inputs, fmt::format("decode_video: {}", parameter));
  };
  if (!call["frames"].is_none()) clip.frames = setting("frames", 1);
  clip.stride = setting("stride", 1);
  if (const auto* start = call["start"].get<std::string>()) {
    if (*start != "random" && *start != "spread")
      call.reject("start", R"(a frame's number, "random" or "spread")");
    if (clip.frames.is_absent())
      fail(R"(decode_video: start="{}" needs frames, the length of the clip.)", *start);
    clip.start = *start == "random" ? Start::Random : Start::Spread;
    if (clip.start == Start::Random) clip.random_stream = call.new_random_stream();
    if (clip.start == Start::Spread && clip.stride.read({}) != 1)
      fail(R"(decode_video: start="spread" sets the stride itself.)");
  } else {
    clip.first = setting("start", 0);
  }
  const ValueId frames = builder.emit<DecodeVideo>(std::move(inputs), std::move(clip));
  builder.from_video.insert(frames);
  return Symbol{frames};
}

Value trace_blur(BuiltinCall& call) {
  constexpr int64_t kMostTaps = 1001;
  const std::vector<int64_t> taps = call.integers("kernel_size");
  const auto is_allowed = [](int64_t count) { return count > 0 && count % 2 == 1 && count <= kMostTaps; };
  if (taps.empty() || taps.size() > 2 || !std::ranges::all_of(taps, is_allowed))
    call.reject("kernel_size",
                fmt::format("an odd number up to {}, or [across, down]", format_count(kMostTaps)));
  const ValueId sigma = scalar_argument(call, "sigma", DType::Float64);
  const image::Size kernel{static_cast<int>(taps.back()), static_cast<int>(taps.front())};
  return for_each_frame(call, [&](ValueId x) { return call.builder.emit<GaussianBlur>({x, sigma}, kernel); });
}

Value trace_decode_mask(BuiltinCall& call) {
  const DType dtype = call.dtype("dtype");
  if (dtype != DType::UInt8 && dtype != DType::UInt16)
    fail("decode_mask: dtype must be uint8 or uint16. For {0}, write {0}(decode_mask(data)).",
         name_of(dtype));
  return Symbol{call.builder.emit<DecodeMask>({file_argument(call)}, dtype, call.flag("orient"))};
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
  return for_each_frame(call, [&](ValueId x) {
    return call.builder.emit<ColorJitter>({x}, amounts, call.new_random_stream());
  });
}

std::vector<int> augment_choices(const BuiltinCall& call) {
  const auto& names = RandAugment::kNames;
  std::vector<int> choices(names.size());
  std::iota(choices.begin(), choices.end(), 0);
  if (call["ops"].is_none()) return choices;

  const std::vector<Value>* given = call["ops"].sequence();
  if (given == nullptr || given->empty())
    call.reject("ops", R"(a list of names, such as ["rotate", "color"])");
  choices.clear();
  for (const Value& item : *given) {
    const auto* name = item.get<std::string>();
    const auto* found = name != nullptr ? std::ranges::find(names, *name) : names.end();
    if (found == names.end())
      fail("{}: ops has {}, which is none of {}.", call.name, call.builder.describe(item),
           fmt::join(names, ", "));
    choices.push_back(static_cast<int>(found - names.begin()));
  }
  return choices;
}

Value trace_rand_augment(BuiltinCall& call) {
  constexpr int kMostOperations = 16;
  const std::vector<int64_t> fill = call.integers("fill");
  if (fill.empty() || std::ranges::min(fill) < 0 || std::ranges::max(fill) > 255)
    call.reject("fill", "a level from 0 to 255, or one for each channel");
  const auto* method = call["method"].get<std::string>();
  if (method == nullptr || (*method != "nearest" && *method != "bilinear"))
    call.reject("method", R"("nearest" or "bilinear")");
  RandAugment::Settings settings{.count = 1,
                                 .choices = augment_choices(call),
                                 .fill = {fill.begin(), fill.end()},
                                 .is_bilinear = *method == "bilinear",
                                 .random_stream = call.new_random_stream()};
  if (call.name == "rand_augment") {
    settings.count = call.integer("num_ops", 0, kMostOperations);
    settings.magnitude = call.integer("magnitude", 0, RandAugment::kTopMagnitude);
  }
  return for_each_frame(call,
                        [&](ValueId x) { return call.builder.emit<RandAugment>({x}, std::move(settings)); });
}

ValueId erased(BuiltinCall& call, ValueId x) {
  Builder& builder = call.builder;
  const TensorType type = builder.type(x);
  const Value& value = call["value"];
  const RandomErasing::Settings settings{
      .probability = probability_argument(call),
      .scale = scale_argument(call),
      .ratio = interval_argument(call, "ratio", {1e-6, 1e6}, "[low, high], as positive heights over widths"),
      .noise = value.get<std::string>() != nullptr,
      .random_stream = call.new_random_stream()};
  if (settings.noise ? call.text("value") != "random" : call.numbers("value").empty())
    call.reject("value", R"(a number, one for each channel, or "random")");
  if (settings.noise && !is_float(type.dtype))
    fail(R"(random_erasing: value="random" is normal noise, which {} cannot hold. Call it after normalize.)",
         to_string(type));

  const Value values = settings.noise                ? Symbol{builder.constant(RandomErasing::noise_levels())}
                       : value.sequence() != nullptr ? value
                                                     : make_list({value});
  return builder.emit<RandomErasing>({x, adopt(builder, values, type.dtype)}, settings);
}

// Returns nothing for statistics that are computed, or that broadcast along other axes than the last.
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
  if (call["x"].dict() != nullptr) image_argument(call);  // which fails, and says how to pick the image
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
        "normalize-scale",
        "normalize: x is uint8, from 0 to 255, but mean and std are for values from 0 to 1. Multiply them by "
        "255, or write normalize(x / 255, ...).");
  }
  return Symbol{call.builder.emit<Normalize>({call.tensor("x", levels ? DType::UInt8 : DType::Float32)},
                                             *mean, *deviation)};
}

}  // namespace

void add_image_builtins(BuiltinList& list) {
  list.add("decode_image", "data, channels=3, orient=True, draft=False, dtype=None",
           "Decodes a JPEG, PNG, WebP, BMP, TIFF, GIF or PNM file to `uint8[height, width, channels]`: grey, "
           "RGB or RGBA for 1, 3 or 4 channels, or with None all of the file's bands. `dtype` may be [uint16 "
           "or float32](images.md#more-bits-and-more-bands). "
           "`orient` applies the EXIF orientation. `draft` lets a JPEG that goes straight into `resize` or "
           "`random_resized_crop` "
           "be decoded at a smaller scale, which is faster and changes pixels slightly.",
           trace_decode_image);
  list.add(
      "decode_mask", R"(data, dtype="uint8", orient=True)",
      "Decodes a label map to `[height, width]`: a palette's indices or grey levels, as they are stored. "
      "`dtype` may be uint16, for a PNG of 16 bits.",
      trace_decode_mask);
  list.add("decode_video", "data, frames=None, stride=1, start=0",
           "Decodes a [clip](video.md) to `uint8[frames, height, width, 3]`: every `stride`th frame from "
           "`start`, which may be `\"random\"`, or `\"spread\"` for frames spread over the whole video.",
           trace_decode_video);
  list.add(
      "encode_jpeg", "x, quality=90",
      "A uint8 image, grey or RGB, as a JPEG file. `quality` is from 1 to 100.", [](BuiltinCall& call) {
        return Symbol{call.builder.emit<EncodeJpeg>({image_argument(call), count_argument(call, "quality")})};
      });
  add_geometry_builtins(list);
  list.add("_blur", "x, kernel_size, sigma", "A Gaussian blur with one sigma.", trace_blur);
  list.add("_pixels", "x", "`x`, which must be one image or a clip.", [](BuiltinCall& call) {
    return Symbol{is_clip(call.builder, call["x"]) ? call.tensor("x") : image_argument(call)};
  });
  list.add(
      "color_jitter", "x, brightness=0, contrast=0, saturation=0, hue=0",
      "Changes a uint8 image's colours, in a random order. The first three scale by a factor within that "
      "much of 1, and "
      "`hue` turns the colour wheel by up to that share, at most 0.5. Each may be `[low, high]` instead.",
      trace_color_jitter);
  list.add(
      "rand_augment", R"(x, num_ops=2, magnitude=9, fill=0, ops=None, method="nearest")",
      "Applies `num_ops` of [fourteen operations](images.md#randaugment), or of those named in `ops`, to a "
      "uint8 image. `magnitude` is from 0 to 30, and `fill` shows where the image was moved away.",
      trace_rand_augment);
  list.add("trivial_augment", R"(x, fill=0, ops=None, method="nearest")",
           "Applies one of `rand_augment`'s operations at a random magnitude, as torchvision's "
           "TrivialAugmentWide.",
           trace_rand_augment);
  list.add(
      "random_erasing", "x, p=0.5, scale=[0.02, 0.33], ratio=[0.3, 3.3], value=0",
      "With probability `p`, overwrites a share `scale` of the area, with a `ratio` of height to width. "
      "`value` is a number, one for each channel, or `\"random\"` for normal noise.",
      [](BuiltinCall& call) { return for_each_frame(call, [&](ValueId x) { return erased(call, x); }); });
  list.add(
      "normalize", "x, mean, std",
      "float32 `(x - mean) / std`, with one value or one for each channel. Nothing is divided by 255 first, "
      "so a uint8 "
      "image needs statistics from 0 to 255.",
      trace_normalize);
  list.add("_roll_patch", "x, bounds, axis", "A batch in which one rectangle comes from the image before.",
           [](BuiltinCall& call) {
             std::vector<ValueId> inputs{call.tensor("x")};
             for (const Value& bound : *call["bounds"].sequence())
               inputs.push_back(to_tensor(call.builder, bound));
             return Symbol{call.builder.emit<RollPatch>(std::move(inputs), call.integer("axis"))};
           });
}

}  // namespace headrace::fn
