#include "function/image/mixing.h"

#include <cmath>

#include "function/ops/roll.h"
#include "function/trace/indexing.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

class Mixer {
 public:
  explicit Mixer(BuiltinCall& call)
      : call_(call), builder_(call.builder), x_(call.tensor("x")), y_(call.tensor("y")) {
    const std::string& name = call.builtin.name;
    const TensorType examples = builder_.type(x_);
    const TensorType labels = builder_.type(y_);
    if (examples.dtype == DType::Bytes || examples.dtype == DType::Bool)
      call.reject("x", "a batch of numbers");
    if (examples.shape.rank() == 0 || labels.shape.rank() == 0 || !same_batch(examples, labels)) {
      fail(
          "{}: x and y must have the batch as their first axis, but they are {} and {}. Put this map after "
          "the batch.",
          name, to_string(examples), to_string(labels));
    }
    if (!is_float(labels.dtype)) {
      fail("{0}: y is {1}, but labels are mixed as floats. For classes, write {0}(x, one_hot(y, classes)).",
           name, to_string(labels));
    }
  }

  Value mixup() {
    const Value share = draw_share();
    return make_tuple({blend(x_, share), blend(y_, share)});
  }

  Value cutmix() {
    const int rows = rows_axis();
    const Value reach = op(0.5, "*", unary(builder_, Scalar::Sqrt, op(1.0, "-", draw_share())));
    std::vector<ValueId> inputs{x_};
    Value taken = int64_t{1};
    Value pixels = int64_t{1};
    for (const int axis : {rows, rows + 1}) {
      const Value side = size_along(builder_, x_, axis);
      const Value half = Symbol{cast(builder_, op(reach, "*", side), DType::Int64)};
      const Value middle = draw(Random::Distribution::Integer, DType::Int64, int64_t{0}, side);
      const Value start = arithmetic(builder_, Scalar::Maximum, op(middle, "-", half), int64_t{0});
      const Value stop = arithmetic(builder_, Scalar::Minimum, op(middle, "+", half), side);
      inputs.insert(inputs.end(), {to_tensor(builder_, start), to_tensor(builder_, stop)});
      taken = op(taken, "*", op(stop, "-", start));
      pixels = op(pixels, "*", side);
    }
    return make_tuple({Symbol{builder_.emit<RollPatch>(std::move(inputs), rows)},
                       blend(y_, op(1.0, "-", op(taken, "/", pixels)))});
  }

 private:
  // One label's classes may pass for a batch of single numbers, unless the sizes are seen to agree.
  static bool same_batch(const TensorType& examples, const TensorType& labels) {
    const int64_t count = examples.shape[0];
    return count == labels.shape[0] ||
           (labels.shape.rank() > 1 && (count == kUnknownSize || labels.shape[0] == kUnknownSize));
  }

  Value op(const Value& a, std::string_view sign, const Value& b) { return binary(builder_, sign, a, b); }

  Value draw(Random::Distribution distribution, DType dtype, const Value& first, const Value& second) {
    return Symbol{builder_.emit<Random>({cast(builder_, first, dtype), cast(builder_, second, dtype)},
                                        distribution, call_.new_random_stream(), std::vector<Setting>())};
  }

  Value draw_share() {
    const Value& alpha = call_["alpha"];
    const double literal = alpha.number().value_or(1);
    if (shape_of(builder_, alpha).rank() > 0 || !(literal > 0 && std::isfinite(literal)))
      call_.reject("alpha", "a number above 0");
    return draw(Random::Distribution::Beta, DType::Float32, alpha, alpha);
  }

  Value rolled(ValueId batch) {
    return Symbol{builder_.emit<Roll>({batch, to_tensor(builder_, int64_t{1})}, 0)};
  }

  // `share` of each example, and the rest of the one before, in the type that they had.
  Value blend(ValueId batch, const Value& share) {
    const DType dtype = builder_.type(batch).dtype;
    const Value mixed = op(op(rolled(batch), "*", op(1.0, "-", share)), "+", op(Symbol{batch}, "*", share));
    return Symbol{cast(builder_, is_float(dtype) ? mixed : unary(builder_, Scalar::Round, mixed), dtype)};
  }

  int rows_axis() const {
    const TensorType type = builder_.type(x_);
    if (type.shape.rank() == 3) return 1;
    if (type.shape.rank() != 4) call_.reject("x", "a batch of images");
    if (!call_["channels_first"].is_none()) return call_.flag("channels_first") ? 2 : 1;
    const auto could_be_channels = [&](int axis) { return type.shape[axis] >= 1 && type.shape[axis] <= 4; };
    if (could_be_channels(1) == could_be_channels(3))
      fail("cutmix: cannot tell which axis of {} has the channels. Give channels_first=True or False.",
           to_string(type));
    return could_be_channels(1) ? 2 : 1;
  }

  BuiltinCall& call_;
  Builder& builder_;
  ValueId x_;
  ValueId y_;
};

}  // namespace

Value trace_mixup(BuiltinCall& call) { return Mixer(call).mixup(); }
Value trace_cutmix(BuiltinCall& call) { return Mixer(call).cutmix(); }

}  // namespace headrace::fn
