#pragma once

#include "function/image/normalize.h"
#include "function/image/steps.h"
#include "kernels/image/codecs/decode.h"

namespace headrace::fn {

// An image of up to this many values stays in the first-level cache.
inline constexpr int64_t kSmallImage = 64 * 64 * 3;

// Gives an error the name and place of the built-in that it came from, whatever that was fused into.
template <typename Action>
auto within(std::string_view builtin, TextPosition position, Action action) {
  try {
    return action();
  } catch (Error& error) {
    if (error.problem.in_parameter.known()) throw;
    error.problem.message = fmt::format("{}: {}", builtin, error.problem.message);
    error.problem.in_parameter = position;
    throw;
  }
}

// What one or more image built-ins do, in order.
struct Recipe {
  struct Decoding {
    image::DecodeOptions options;
    bool draft = false;     // whether the user allows decoding at a smaller scale
    bool drafting = false;  // the first step is a resize that makes use of it
    TextPosition position;
  };

  struct Link {
    ImageStepPtr step;
    std::optional<TargetSize> target;  // when it is known while tracing
    bool target_is_input = false;      // else it is the operation's next input: int64, of one or two values
    uint64_t random_stream = 0;
    TextPosition position;
    bool shared = false;  // the same draws move the rest of a sample
    // The image's key, if it follows another in a sample. The other's size is an input, before a warp's
    // matrix and the target.
    std::string follower;

    // Takes the inputs that are its own from the front of `inputs`.
    Move plan(image::Size size, Inputs& inputs, const Draws& draws) const;
    Draws draws(const Invocation& call, int64_t row) const;
  };

  std::optional<Decoding> decoding;
  std::vector<Link> links;
  std::shared_ptr<const Normalize> normalize;

  // Decides each step for one image, and applies it to an image::Transform or the like. `inputs` are the
  // operation's after the first. `encoded`, which may be null, is shrunk by a draft.
  template <typename Geometry>
  Geometry plan(image::Size size, image::EncodedImage* encoded, Inputs inputs, const Invocation& call,
                int64_t row) const {
    Geometry geometry(size);
    bool drafting = encoded != nullptr && decoding->drafting;
    for (const Link& link : links) {
      within(link.step->name(), link.position, [&] {
        Move move = link.plan(geometry.size(), inputs, link.draws(call, row));
        if (std::exchange(drafting, false)) {
          move.crop = encoded->draft(move.crop.value_or(image::Rect::all_of(size)), *move.resize);
          geometry = Geometry(encoded->size());
        }
        if (move.crop) geometry.crop(*move.crop);
        if (move.resize) geometry.resize(*move.resize, move.filter);
        if (move.warp) geometry.warp(*move.warp);
        if (move.flip) geometry.flip();
        if (move.flip_rows) geometry.flip_rows();
      });
    }
    return geometry;
  }

  // The step that resizes or warps, or null. There is at most one.
  const ImageStep* resampling() const;
  bool resizes() const { return resampling() != nullptr && resampling()->resizes(); }
  // The type of what it makes of an image of this type.
  TensorType applied_to(TensorType type) const;
  // Whether one pass can do this and then `next`.
  bool can_precede(const Recipe& next) const;
  Recipe followed_by(const Recipe& next) const;
};

// Runs a recipe as one pass over the pixels that reach the result. Each geometric built-in is traced as a
// chain of one step, so fusing them changes no code path, only how much is done at once.
class ImageChain final : public Operation {
 public:
  // `input` is the type of the image, or bytes for a recipe that decodes.
  ImageChain(Recipe recipe, const TensorType& input);

  const Recipe& recipe() const { return recipe_; }

  std::string_view name() const override { return name_; }
  Attributes attributes() const override;
  Traits traits() const override { return traits_; }
  TensorType result_type(InputTypes inputs) const override;
  Tensor run(Inputs inputs, const Invocation& call) const override;

 private:
  Tensor run_encoded(Inputs inputs, const Invocation& call) const;
  Tensor run_decoded(Inputs inputs, const Invocation& call) const;

  Tensor allocate(const Invocation& call, DType dtype, const Shape& shape) const;
  image::Output output(const Tensor& result, int64_t row, const Invocation& call) const;

  Recipe recipe_;
  std::string name_;
  Traits traits_;
};

// Throws Error unless this is the type of an image: numbers, [height, width] or [height, width, channels].
void check_image_type(std::string_view builtin, const TensorType& type, std::string_view what = "x");
// The same, for uint8 grey, RGB or RGBA. Returns its channels.
int64_t check_color_image(std::string_view builtin, const TensorType& type);

// An operation's result, filled with its input. That costs nothing where it may overwrite the input.
Tensor copy_to_change(const Tensor& input, const TensorType& type, const ElementCall& call);

}  // namespace headrace::fn
