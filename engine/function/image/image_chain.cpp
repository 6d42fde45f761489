#include "function/image/image_chain.h"

#include <algorithm>

#include "core/text.h"
#include "function/graph/options.h"

namespace headrace::fn {
namespace {

using image::Image;
using image::Transform;

Shape with_sides(Shape shape, int64_t height, int64_t width) {
  shape[0] = height;
  shape[1] = width;
  return shape;
}

}  // namespace

void check_image_type(std::string_view builtin, const TensorType& type, std::string_view what) {
  if (type.dtype == DType::Bytes) {
    fail("{0}: {1} is bytes, not pixels. Write {2}({1}) first.", builtin, what,
         what.ends_with("mask") ? "decode_mask" : "decode_image");
  }
  if (type.shape.rank() != 2 && type.shape.rank() != 3) {
    fail("{}: {} must be one image, [height, width, channels] or [height, width], not {}.{}", builtin, what,
         to_string(type), type.shape.rank() == 4 ? " Put this map before the batch." : "");
  }
}

int64_t check_color_image(std::string_view builtin, const TensorType& type) {
  check_image_type(builtin, type);
  if (type.dtype != DType::UInt8)
    fail("{}: x must be uint8, not {}. Call it before normalize or any cast.", builtin, to_string(type));
  const int64_t channels = type.shape.rank() == 3 ? type.shape[2] : 1;
  if (channels != 1 && channels != 3 && channels != 4 && channels != kUnknownSize)
    fail("{}: x must have 1, 3 or 4 channels on its last axis, but it is {}.", builtin, to_string(type));
  return channels;
}

Tensor copy_to_change(const Tensor& input, const TensorType& type, const ElementCall& call) {
  Tensor result = call.allocate(type.dtype, type.shape);
  if (result.data() != input.data()) copy_values(input, result);
  return result;
}

Move Recipe::Link::plan(image::Size size, Inputs& inputs, const Draws& draws) const {
  const auto take = [&] { return std::exchange(inputs, inputs.subspan(1))[0]; };
  if (!follower.empty()) {
    const std::span<const int64_t> sides = take()->values<int64_t>();
    if (sides[0] != size.height || sides[1] != size.width) {
      const bool turned = sides[0] == size.width && sides[1] == size.height;
      fail("{} is [{}, {}], but the image is [{}, {}]. {}", follower, size.height, size.width, sides[0],
           sides[1],
           turned ? "If it was made without the photo's EXIF orientation, pass orient=False to decode_image."
                  : "Resize one to the other first.");
    }
  }
  image::Warp::Matrix matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  if (step->warps()) std::ranges::copy(take()->values<double>(), matrix.begin());
  Move move = step->plan(
      size, target_is_input ? TargetSize::of(take()->values<int64_t>()) : target.value_or(TargetSize{}),
      draws);
  if (move.warp) move.warp->set_matrix(matrix);
  return move;
}

Draws Recipe::Link::draws(const Invocation& call, int64_t row) const {
  return step->random() ? call.draws(random_stream, row) : Draws{};
}

const ImageStep* Recipe::resampling() const {
  const auto found = std::ranges::find_if(
      links, [](const Link& link) { return link.step->resizes() || link.step->warps(); });
  return found == links.end() ? nullptr : found->step.get();
}

TensorType Recipe::applied_to(TensorType type) const {
  for (const Link& link : links) {
    const Shape sides = within(link.step->name(), link.position, [&] {
      return link.step->result_sides({type.shape[0], type.shape[1]}, link.target);
    });
    type.shape = with_sides(type.shape, sides[0], sides[1]);
  }
  return normalize ? normalize->result_type({&type, 1}) : type;
}

bool Recipe::can_precede(const Recipe& next) const {
  constexpr size_t kMaxLinks = 32;
  return !normalize && !next.decoding && (resampling() == nullptr || next.resampling() == nullptr) &&
         links.size() < kMaxLinks;
}

Recipe Recipe::followed_by(const Recipe& next) const {
  Recipe both = *this;
  both.links.insert(both.links.end(), next.links.begin(), next.links.end());
  both.normalize = next.normalize;
  return both;
}

ImageChain::ImageChain(Recipe recipe, const TensorType& input) : recipe_(std::move(recipe)) {
  traits_.heavy = recipe_.decoding || !input.shape.is_known() || input.shape.count() > kSmallImage;
  // Images of one size stay of one size, so a dense chunk can be run at once.
  traits_.by_row = recipe_.decoding.has_value();

  std::vector<std::string> names;
  if (recipe_.decoding) names.emplace_back("decode_image");
  for (const Recipe::Link& link : recipe_.links) {
    names.emplace_back(link.step->name());
    traits_.random |= link.step->random();
    traits_.by_row |= link.target_is_input || !link.follower.empty() || link.step->warps();
    traits_.heavy |= link.target && link.target->size.pixels() > kSmallImage;
  }
  if (recipe_.normalize) names.emplace_back("normalize");
  name_ = join(names, "+");
}

Attributes ImageChain::attributes() const {
  Attributes all;
  if (const auto& decoding = recipe_.decoding) {
    all = {{"channels", decoding->options.channels},
           {"orient", decoding->options.orient, decoding->options.orient ? "" : "orient=False"},
           {"draft", decoding->drafting, decoding->drafting ? "draft=True" : ""}};
    if (const auto dtype = decoding->options.dtype) all.push_back({"dtype", std::string(name_of(*dtype))});
  }
  for (const Recipe::Link& link : recipe_.links) {
    if (link.target) {
      const auto [height, width] = link.target->size;
      all.push_back({"size", link.target->single ? Attribute::Value(height) : Shape{height, width}});
    }
    std::ranges::move(link.step->attributes(), std::back_inserter(all));
  }
  if (recipe_.normalize) std::ranges::move(recipe_.normalize->attributes(), std::back_inserter(all));
  return all;
}

TensorType ImageChain::result_type(InputTypes inputs) const {
  if (!recipe_.decoding) return recipe_.applied_to(inputs[0]);
  const image::DecodeOptions& options = recipe_.decoding->options;
  return recipe_.applied_to(
      {options.dtype.value_or(DType::UInt8),
       {kUnknownSize, kUnknownSize, options.channels != 0 ? options.channels : kUnknownSize}});
}

Tensor ImageChain::run(Inputs inputs, const Invocation& call) const {
  return recipe_.decoding ? run_encoded(inputs, call) : run_decoded(inputs, call);
}

Tensor ImageChain::run_encoded(Inputs inputs, const Invocation& call) const {
  assert(call.rows == 1);
  const Recipe::Decoding& decoding = *recipe_.decoding;
  const auto decoder = [&](auto action) { return within("decode_image", decoding.position, action); };
  auto encoded = decoder(
      [&] { return image::EncodedImage(inputs[0]->values<BytesView>()[0].view(), decoding.options); });

  Transform transform = [&] {
    try {
      return recipe_.plan<Transform>(encoded.size(), &encoded, inputs.subspan(1), call, 0);
    } catch (const Error&) {
      decoder([&] { return encoded.decode({}); });  // without fusion, a damaged file would have failed first
      throw;
    }
  }();
  const image::Rect needed = transform.prepare();
  const Image pixels = decoder([&] { return encoded.decode(needed); });
  if (call.effects != nullptr) call.effects->decoded(encoded.decoder());

  const Shape shape{transform.size().height, transform.size().width, pixels.channels};
  if (recipe_.links.empty() && !recipe_.normalize && pixels.stride == pixels.row_bytes()) {
    return {pixels.dtype, shape.with_leading(1), pixels.owner, pixels.data};
  }
  Tensor result = allocate(call, pixels.dtype, shape);
  transform.run(pixels, output(result, 0, call));
  return result;
}

Tensor ImageChain::run_decoded(Inputs inputs, const Invocation& call) const {
  const Tensor& images = *inputs[0];
  const Recipe::Link& first = recipe_.links.front();
  Image source = within(first.step->name(), first.position, [&] { return Image::of(images.row(0)); });
  const size_t step = row_step(images) * size_of(images.dtype());

  Tensor result;
  image::CancelCheck cancel;
  for (int64_t row = 0; row < call.rows; ++row, source.data += step) {
    Transform transform = recipe_.plan<Transform>(source.size, nullptr, inputs.subspan(1), call, row);
    if (row == 0) {
      const image::Size size = transform.size();
      result =
          allocate(call, source.dtype, with_sides(images.shape().without_leading(), size.height, size.width));
    }
    const image::Rect needed = transform.prepare();
    transform.run(source.part(needed), output(result, row, call));
    cancel.after(step + result.row_bytes());
  }
  return result;
}

Tensor ImageChain::allocate(const Invocation& call, DType dtype, const Shape& shape) const {
  return call.allocate(recipe_.normalize ? DType::Float32 : dtype, shape);
}

image::Output ImageChain::output(const Tensor& result, int64_t row, const Invocation& call) const {
  return {result.data() + row * result.row_bytes(),
          recipe_.normalize ? &recipe_.normalize->normalization : nullptr, bypasses_cache(result, call)};
}

}  // namespace headrace::fn
