#include "function/ops/numeric.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/work.h"

namespace headrace::fn {
namespace {

Shape axes_of(const Shape& shape, int first, int last) {
  Shape part;
  for (int axis = first; axis < last; ++axis) part.push_back(shape[axis]);
  return part;
}

// A vector counts as one row on the left, and as one column on the right.
struct Product {
  Shape stack;  // the broadcast axes before the matrices'
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Shape result;
};

Product product_of(const TensorType& left, const TensorType& right) {
  const Shape& a = left.shape;
  const Shape& b = right.shape;
  const auto refuse = [&](std::string_view reason) {
    fail("cannot multiply {} @ {}: {}.", to_string(left), to_string(right), reason);
  };
  if (a.rank() == 0 || b.rank() == 0) refuse("use * for a scalar");
  const int64_t depth = a[a.rank() - 1];
  const int64_t other_depth = b[std::max(b.rank() - 2, 0)];
  if (depth != other_depth && depth != kUnknownSize && other_depth != kUnknownSize) {
    refuse(fmt::format("the inner sizes, {} and {}, must be equal", depth, other_depth));
  }
  const std::optional<Shape> stack = broadcast(axes_of(a, 0, a.rank() - 2), axes_of(b, 0, b.rank() - 2));
  if (!stack) refuse("the axes before the last two do not fit together");
  Product product{*stack, a.rank() > 1 ? a[a.rank() - 2] : 1, depth, b.rank() > 1 ? b[b.rank() - 1] : 1,
                  *stack};
  if (a.rank() > 1) product.result.push_back(product.rows);
  if (b.rank() > 1) product.result.push_back(product.columns);
  return product;
}

// One side of a product, as a matrix for each row and each place in the stack.
class Matrices {
 public:
  Matrices(const Tensor& input, Shape stack, int64_t height, int64_t width) : tensor_(input) {
    const int64_t bytes = height * width * static_cast<int64_t>(size_of(input.dtype()));
    if (input.shape().rank() > 3 && static_cast<int64_t>(input.row_bytes()) != bytes) {
      stack.push_back(height);
      stack.push_back(width);
      tensor_ = broadcast_rows(input, stack);
      stack_step_ = bytes;
    }
    row_step_ = input.shape()[0] == 1 ? 0 : static_cast<int64_t>(tensor_.row_bytes());
  }

  const std::byte* at(int64_t row, int64_t place) const {
    return tensor_.data() + row * row_step_ + place * stack_step_;
  }

 private:
  Tensor tensor_;
  int64_t row_step_ = 0;
  int64_t stack_step_ = 0;
};

template <typename T>
Tensor progression(std::span<const Tensor> inputs, const ElementCall& call) {
  const T start = inputs[0].values<T>()[0];
  const T step = inputs[2].values<T>()[0];
  Tensor result = call.allocate(dtype_of<T>(), {Arange::length_of(start, inputs[1].values<T>()[0], step)});
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  Wrapping index = 0;
  for (T& value : result.values<T>()) {
    value = static_cast<T>(static_cast<Wrapping>(start) + index++ * static_cast<Wrapping>(step));
  }
  return result;
}

}  // namespace

std::string_view Reduce::name() const {
  constexpr std::string_view kNames[] = {"sum", "min", "max", "argmin", "argmax"};
  return kNames[static_cast<size_t>(reduction)];
}

Attributes Reduce::attributes() const {
  return {{"axes", fmt::format("{}:{}", first, last)}, Attribute::flag("keepdims", keep_axes)};
}

TensorType Reduce::result_type(InputTypes inputs) const {
  TensorType type{inputs[0].dtype, {}};
  if (reduction >= Reduction::ArgMin || (reduction == Reduction::Sum && !is_float(type.dtype)))
    type.dtype = DType::Int64;
  for (int axis = 0; axis < inputs[0].shape.rank(); ++axis) {
    const bool reduced = axis >= first && axis < last;
    if (!reduced || keep_axes) type.shape.push_back(reduced ? 1 : inputs[0].shape[axis]);
  }
  return type;
}

bool Reduce::can_fail(InputTypes inputs) const {
  const Shape reduced = axes_of(inputs[0].shape, first, last);
  return reduction != Reduction::Sum && (!reduced.is_known() || reduced.count() == 0);
}

Tensor Reduce::run(Inputs inputs, const Invocation& call) const {
  const TensorType input = row_type(*inputs[0]);
  const Shape& shape = inputs[0]->shape();
  const int64_t length = axes_of(shape, first + 1, last + 1).count();
  if (length == 0 && reduction != Reduction::Sum)
    fail("{} of {} has no values to choose from.", name(), to_string(input));
  const TensorType type = result_type({&input, 1});
  Tensor result = call.allocate(type.dtype, type.shape);
  if (result.count() == 0) return result;
  loop_(inputs[0]->data(), result.data(), axes_of(shape, 0, first + 1).count(), length,
        axes_of(shape, last + 1, shape.rank()).count());
  return result;
}

TensorType Matmul::result_type(InputTypes inputs) const {
  return {inputs[0].dtype, product_of(inputs[0], inputs[1]).result};
}

bool Matmul::can_fail(InputTypes inputs) const {
  return !inputs[0].shape.is_known() || !inputs[1].shape.is_known();
}

Tensor Matmul::run(Inputs inputs, const Invocation& call) const {
  const Product product = product_of(row_type(*inputs[0]), row_type(*inputs[1]));
  Tensor result = call.allocate(inputs[0]->dtype(), product.result);
  if (result.count() == 0) return result;
  const Matrices left(*inputs[0], product.stack, product.rows, product.depth);
  const Matrices right(*inputs[1], product.stack, product.depth, product.columns);

  // Large products go in bands of rows, between which they can be stopped.
  constexpr int64_t kWorkBetweenChecks = 1 << 25;
  const int64_t row_work = product.depth * product.columns + 1;
  const int64_t band = std::max<int64_t>(kWorkBetweenChecks / row_work / 6, 1) * 6;
  const size_t width = size_of(result.dtype());
  const int64_t places = product.stack.count();
  std::byte* out = result.data();
  int64_t work = 0;
  for (int64_t row = 0; row < call.rows; ++row) {
    for (int64_t place = 0; place < places; ++place) {
      for (int64_t first = 0; first < product.rows; first += band) {
        const int64_t count = std::min(band, product.rows - first);
        loop_(left.at(row, place) + first * product.depth * width, right.at(row, place), out, count,
              product.depth, product.columns);
        out += count * product.columns * width;
        work += count * row_work;
        if (work < kWorkBetweenChecks) continue;
        work = 0;
        throw_if_cancelled();
      }
    }
  }
  return result;
}

bool fits(int64_t value, DType dtype) {
  return visit_dtype(dtype, [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      return value >= int64_t{std::numeric_limits<T>::min()} &&
             value <= int64_t{std::numeric_limits<T>::max()};
    } else {
      return dtype != DType::Float16 || (value > -65520 && value < 65520);
    }
  });
}

void fail_to_fit(std::string_view number, DType dtype) {
  fail("{} does not fit in {}. Cast the other value to a wider type first, as in {}(x).", number,
       name_of(dtype), is_float(dtype) ? "float64" : "int64");
}

Attributes Require::attributes() const {
  constexpr const char* kRules[] = {"not zero", "an exponent", "a width", "fits", "a class", "whole"};
  return {Attribute::unlabelled("rule", kRules[static_cast<size_t>(rule)]),
          {"limit", std::string(name_of(limit)), rule == Rule::Fit ? "{1}" : ""}};
}

Tensor Require::run(Inputs inputs, const Invocation& /*call*/) const {
  for (const double value : rule == Rule::Whole ? inputs[0]->values<double>() : std::span<double>()) {
    if (!(std::abs(value) < 0x1p63)) fail("cannot round {} to an integer. np.round keeps it a float.", value);
  }
  const int64_t classes = rule == Rule::Class ? inputs[1]->values<int64_t>()[0] : 0;
  const auto is_allowed = [&](int64_t value) {
    if (rule == Rule::Divisor) return value != 0;
    if (rule == Rule::Fit) return fits(value, limit);
    return value >= 0 && (rule != Rule::Class || value < classes);
  };
  const auto refuse = [&](int64_t value) {
    if (rule == Rule::Divisor) fail("integer division by zero. Test the divisor with an if first.");
    if (rule == Rule::Exponent)
      fail("an integer cannot be raised to the power {}. Cast it with float32(x) first.", value);
    if (rule == Rule::Width) fail("cannot pad by {}. Slice the tensor first if it may be too long.", value);
    if (rule == Rule::Fit) fail_to_fit(std::to_string(value), limit);
    fail("class {} is out of range for {} classes.", value, classes);
  };
  visit_dtype(inputs[0]->dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      const std::span<const T> values = inputs[0]->values<T>();
      if (values.size() > 8) {
        const int64_t least = +numeric::least_of(values);
        const int64_t most = +numeric::largest_of(values);
        const bool spans_zero = rule == Rule::Divisor && least <= 0 && most >= 0;
        if (!spans_zero && is_allowed(least) && is_allowed(most)) return;
      }
      const auto wrong = std::ranges::find_if_not(values, is_allowed);
      if (wrong != values.end()) refuse(*wrong);
    }
  });
  return *inputs[0];
}

int64_t Arange::length_of(int64_t start, int64_t stop, int64_t step) {
  if (step == 0) fail("a step cannot be zero.");
  const __int128_t length = (__int128_t{stop} - start + step + (step > 0 ? -1 : 1)) / step;
  return static_cast<int64_t>(std::clamp<__int128_t>(length, 0, std::numeric_limits<int64_t>::max()));
}

int64_t Arange::length_of(double start, double stop, double step) {
  if (step == 0) fail("a step cannot be zero.");
  const double length = std::ceil((stop - start) / step);
  if (std::isnan(length)) fail("cannot count from {} to {} in steps of {}.", start, stop, step);
  return static_cast<int64_t>(std::clamp(length, 0.0, 0x1p62));
}

Tensor Arange::run_element(std::span<const Tensor> inputs, const ElementCall& call) const {
  return inputs[0].dtype() == DType::Int64 ? progression<int64_t>(inputs, call)
                                           : progression<double>(inputs, call);
}

}  // namespace headrace::fn
