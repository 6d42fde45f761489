#include "function/image/annotations.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "kernels/image/codecs/mask.h"

namespace headrace::fn {
namespace {

struct Box {
  float x1;
  float y1;
  float x2;
  float y2;

  bool visible() const { return x2 - x1 >= 1 && y2 - y1 >= 1; }
  std::string text() const { return fmt::format("[{}, {}, {}, {}]", x1, y1, x2, y2); }
};

std::span<Box> boxes_in(const Tensor& tensor) {
  return {reinterpret_cast<Box*>(tensor.data()), tensor.byte_size() / sizeof(Box)};
}

// Rejects boxes in the other usual conventions, which would otherwise be dropped silently.
void check_convention(std::span<const Box> boxes) {
  bool within_one = true;
  const Box* fractional = nullptr;
  for (const Box& box : boxes) {
    if (!std::isfinite(box.x1 + box.y1 + box.x2 + box.y2)) fail("the box {} is not finite.", box.text());
    if (box.x2 < box.x1 || box.y2 < box.y1) {
      fail(
          "the box {} ends before it starts, as boxes are x1, y1, x2, y2. For x, y, width, height, first "
          "write boxes[:, 2:] += boxes[:, :2].",
          box.text());
    }
    within_one = within_one && std::min(box.x1, box.y1) >= 0 && std::max(box.x2, box.y2) <= 1;
    if (box.x2 > box.x1 && box.y2 > box.y1 && !box.visible()) fractional = &box;
  }
  if (within_one && fractional != nullptr) {
    fail(
        "the box {} seems to be in shares of the image, but boxes are in pixels. Multiply them by [width, "
        "height, width, height].",
        fractional->text());
  }
}

Box moved(Box box, const Move& move, image::Size size) {
  if (const auto& crop = move.crop) {
    const auto inside = [](float place, int start, int length) {
      return std::clamp(place - static_cast<float>(start), 0.0F, static_cast<float>(length));
    };
    box = {inside(box.x1, crop->left, crop->width), inside(box.y1, crop->top, crop->height),
           inside(box.x2, crop->left, crop->width), inside(box.y2, crop->top, crop->height)};
    size = crop->size();
  }
  if (const auto& resized = move.resize) {
    // In double, so that a box at the edge stays exactly there.
    const auto scaled = [](double place, int to, int from) { return static_cast<float>(place * to / from); };
    box = {scaled(box.x1, resized->width, size.width), scaled(box.y1, resized->height, size.height),
           scaled(box.x2, resized->width, size.width), scaled(box.y2, resized->height, size.height)};
    size = *resized;
  }
  const auto width = static_cast<float>(size.width);
  return move.flip ? Box{width - box.x2, box.y1, width - box.x1, box.y2} : box;
}

Attributes attributes_of(const Recipe& recipe) {
  const ImageChain chain(recipe, {});
  Attributes all = chain.attributes();
  all.insert(all.begin(), Attribute::unlabelled("steps", std::string(chain.name())));
  return all;
}

}  // namespace

Attributes ImageSize::attributes() const {
  return recipe_.decoding || !recipe_.links.empty() ? attributes_of(recipe_) : Attributes();
}

Traits ImageSize::traits() const {
  return {.random = std::ranges::any_of(recipe_.links, [](const auto& link) { return link.step->random(); }),
          .by_row = true};
}

Tensor ImageSize::run(Inputs inputs, const Invocation& call) const {
  const Tensor& source = *inputs[0];
  const auto& decoding = recipe_.decoding;
  image::Size size =
      decoding
          ? within(
                "decode_image", decoding->position,
                [&] {
                  return image::EncodedImage(source.values<BytesView>()[0].view(), decoding->options).size();
                })
          : image::checked_size(source.shape()[1], source.shape()[2]);
  Inputs rest = inputs.subspan(1);
  for (const Recipe::Link& link : recipe_.links) {
    const Move move =
        within(link.step->name(), link.position, [&] { return link.plan(size, rest, link.draws(call, 0)); });
    size = move.resize.value_or(move.crop ? move.crop->size() : size);
  }
  return Tensor::of<int64_t>({1, 2}, {size.height, size.width});
}

Attributes MoveBoxes::attributes() const { return attributes_of({.links = {link_}}); }

TensorType MoveBoxes::result_type(InputTypes inputs) const {
  const Shape& shape = inputs[0].shape;
  // An empty list of boxes has no second axis to check.
  if (shape.rank() > 0 && shape[0] == 0) return {DType::Float32, {0, 4}};
  if (shape.rank() != 2 || (shape[1] != 4 && shape[1] != kUnknownSize)) {
    fail("{}: boxes must have a row of x1, y1, x2, y2 for each box, but their shape is {}.{}",
         link_.step->name(), to_string(shape), shape.rank() == 1 ? " Write reshape(boxes, [-1, 4])." : "");
  }
  return {DType::Float32, {shape[0], 4}};
}

Tensor MoveBoxes::run(Inputs inputs, const Invocation& call) const {
  const TensorType type = row_type(*inputs[0]);
  Tensor result = call.allocate(DType::Float32, result_type({&type, 1}).shape);
  within(link_.step->name(), link_.position, [&] {
    const std::span<const int64_t> sides = inputs[1]->values<int64_t>();
    const image::Size size = image::checked_size(sides[0], sides[1]);
    Inputs rest = inputs.subspan(2);
    const Move move = link_.plan(size, rest, link_.draws(call, 0));
    check_convention(boxes_in(*inputs[0]));
    std::ranges::transform(boxes_in(*inputs[0]), boxes_in(result).begin(),
                           [&](const Box& box) { return moved(box, move, size); });
  });
  return result;
}

TensorType VisibleRows::result_type(InputTypes inputs) const {
  TensorType type = inputs[0];
  const int64_t boxes = inputs[1].shape[0];
  if (type.shape[0] != boxes && type.shape[0] != kUnknownSize && boxes != kUnknownSize) {
    fail("{}: {} has {}, but boxes has {}. Give it one for each box.", builtin_, key_,
         count_of(type.shape[0], "row"), boxes);
  }
  type.shape[0] = kUnknownSize;
  return type;
}

Tensor VisibleRows::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  const TensorType types[] = {inputs[0].type(), inputs[1].type()};
  TensorType type = result_type(types);
  const std::span<const Box> boxes = boxes_in(inputs[1]);
  type.shape[0] = std::ranges::count_if(boxes, &Box::visible);
  Tensor result = call.allocate(type.dtype, type.shape);
  for (int64_t row = 0, kept = 0; row < std::ssize(boxes); ++row) {
    if (boxes[row].visible()) copy_values(inputs[0].row(row), result.row(kept++));
  }
  return result;
}

Attributes DecodeMask::attributes() const {
  return {Attribute::unlabelled("dtype", std::string(name_of(dtype_))),
          {"orient", orient_, orient_ ? "" : "orient=False"}};
}

Tensor DecodeMask::run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const {
  return within(name(), {},
                [&] { return image::decode_mask(inputs[0].values<BytesView>()[0].view(), dtype_, orient_); });
}

}  // namespace headrace::fn
