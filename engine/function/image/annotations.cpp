#include "function/image/annotations.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "kernels/image/codecs/mask.h"

namespace headrace::fn {
namespace {

using Point = std::array<double, 2>;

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

// The box around its four corners.
Box warped(const Box& box, const image::Warp& warp) {
  const std::array corners{warp.moved(box.x1, box.y1), warp.moved(box.x2, box.y1), warp.moved(box.x1, box.y2),
                           warp.moved(box.x2, box.y2)};
  const auto span_of = [&](size_t axis, int side) {
    const auto [least, most] =
        std::minmax({corners[0][axis], corners[1][axis], corners[2][axis], corners[3][axis]});
    return std::pair<float, float>(std::clamp<double>(least, 0, side), std::clamp<double>(most, 0, side));
  };
  const auto [left, right] = span_of(0, warp.size.width);
  const auto [top, bottom] = span_of(1, warp.size.height);
  return {left, top, right, bottom};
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
  if (move.warp) return warped(box, *move.warp);
  const auto width = static_cast<float>(size.width);
  const auto height = static_cast<float>(size.height);
  if (move.flip_rows) return {box.x1, height - box.y2, box.x2, height - box.y1};
  return move.flip ? Box{width - box.x2, box.y1, width - box.x1, box.y2} : box;
}

// As in torchvision, a flip takes a keypoint for a pixel's index.
Point moved(Point point, const Move& move, image::Size size) {
  if (move.crop) {
    point = {point[0] - move.crop->left, point[1] - move.crop->top};
    size = move.crop->size();
  }
  if (move.resize)
    point = {point[0] * move.resize->width / size.width, point[1] * move.resize->height / size.height};
  if (move.warp) point = move.warp->moved(point[0], point[1]);
  return {move.flip ? size.width - 1 - point[0] : point[0],
          move.flip_rows ? size.height - 1 - point[1] : point[1]};
}

// Annotations that were made without a photo's EXIF orientation would otherwise be dropped silently.
void check_orientation(std::span<const Box> boxes, image::Size size, const Tensor& file) {
  const auto outside = std::ranges::find_if(boxes, [&](const Box& box) {
    return box.visible() &&
           (box.x1 >= static_cast<float>(size.width) || box.y1 >= static_cast<float>(size.height));
  });
  if (outside == boxes.end() ||
      !image::EncodedImage(file.values<BytesView>()[0].view(), {.channels = 0}).is_turned())
    return;
  fail(
      "the box {} lies outside the image, which its EXIF orientation has turned to [{}, {}]. If the boxes "
      "were made without that, pass orient=False to decode_image.",
      outside->text(), size.height, size.width);
}

image::Size size_in(const Tensor& sides) {
  return image::checked_size(sides.values<int64_t>()[0], sides.values<int64_t>()[1]);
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
    size = move.result(size);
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
    const image::Size size = size_in(*inputs[1]);
    Inputs rest = inputs.subspan(2);
    const Move move = link_.plan(size, rest, link_.draws(call, 0));
    check_convention(boxes_in(*inputs[0]));
    if (!rest.empty()) check_orientation(boxes_in(*inputs[0]), size, *rest[0]);
    std::ranges::transform(boxes_in(*inputs[0]), boxes_in(result).begin(),
                           [&](const Box& box) { return moved(box, move, size); });
  });
  return result;
}

Attributes MoveKeypoints::attributes() const {
  Attributes all = attributes_of({.links = {link_}});
  if (!flip_order_.empty()) all.push_back({"flip_order", flip_order_});
  return all;
}

TensorType MoveKeypoints::result_type(InputTypes inputs) const {
  const Shape& shape = inputs[0].shape;
  const int rank = shape.rank();
  const bool is_empty = std::count(shape.begin(), shape.end(), 0) > 0;
  if (rank < 2 || rank > 3 ||
      (!is_empty && shape[rank - 1] != 2 && shape[rank - 1] != 3 && shape[rank - 1] != kUnknownSize)) {
    fail(
        "{}: keypoints must be rows of x, y and perhaps visibility, or a table of those for each box, but "
        "their shape is {}.",
        link_.step->name(), to_string(shape));
  }
  if (!flip_order_.empty() && !is_empty && shape[rank - 2] != kUnknownSize &&
      shape[rank - 2] != std::ssize(flip_order_))
    fail("random_flip: flip_order has {}, but there are {}.", count_of(std::ssize(flip_order_), "item"),
         count_of(shape[rank - 2], "keypoint"));
  return inputs[0];
}

Tensor MoveKeypoints::run(Inputs inputs, const Invocation& call) const {
  const TensorType type = row_type(*inputs[0]);
  Tensor result = call.allocate(DType::Float32, result_type({&type, 1}).shape);
  const image::Size size = size_in(*inputs[1]);
  Inputs rest = inputs.subspan(2);
  const Move move = within(link_.step->name(), link_.position,
                           [&] { return link_.plan(size, rest, link_.draws(call, 0)); });
  const auto [height, width] = move.result(size);
  const bool reorders = (move.flip || move.flip_rows) && !flip_order_.empty();
  const int64_t columns = type.shape[type.shape.rank() - 1];
  for (int64_t point = 0; point * columns < result.count(); ++point) {
    const int64_t place = reorders ? point % std::ssize(flip_order_) : 0;
    const float* from =
        &inputs[0]->values<float>()[(reorders ? point - place + flip_order_[place] : point) * columns];
    float* to = &result.values<float>()[point * columns];
    std::copy_n(from, columns, to);
    if (columns == 3 && from[2] == 0) continue;  // one that was not labelled has no place
    const auto [x, y] = moved(Point{from[0], from[1]}, move, size);
    to[0] = static_cast<float>(x);
    to[1] = static_cast<float>(y);
    if (columns == 3 && !(x > -1 && x <= width && y > -1 && y <= height)) to[2] = 0;
  }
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
