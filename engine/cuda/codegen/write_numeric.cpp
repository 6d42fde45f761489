// Arithmetic, reductions, products, checks and draws.
#include <cmath>
#include <limits>

#include "core/text.h"
#include "cuda/codegen/host_settings.h"
#include "cuda/codegen/write_steps.h"
#include "function/ops/elementwise.h"

namespace headrace::cuda {
namespace {

using fn::Scalar;

// From this length on, a block's threads share a fold, unless a warp's worth of neighbours can each run one.
constexpr int64_t kShortestSharedFold = 128;
constexpr int64_t kWarp = 32;
constexpr int64_t kLongestSerialFold = 4096;
// From this length on, several blocks share it.
constexpr int64_t kLongestBlockFold = 16384;
constexpr int64_t kFoldParts = 16;
constexpr int64_t kDrawCost = 60;

// For each axis, the size that all the inputs have where they are not broadcast, if they agree.
std::vector<std::optional<Extent>> agreed_sizes(KernelWriter& writer, const Node& node) {
  std::vector<std::optional<Extent>> agreed(writer.graph().types[node.outputs[0]].shape.rank(), Extent{});
  for (const ValueId input : node.inputs) {
    const Sizes& sizes = writer.sizes(input);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      std::optional<Extent>& size = agreed[agreed.size() - sizes.size() + axis];
      if (!size || sizes[axis].is(1) || size == sizes[axis]) continue;
      size = size->is(1) ? std::optional(sizes[axis]) : std::nullopt;
    }
  }
  return agreed;
}

// The integers that the rule allows lie within these, or for a divisor outside them.
std::pair<int64_t, int64_t> range_of(const fn::Require& require) {
  using Rule = fn::Require::Rule;
  if (require.rule != Rule::Fit) return {0, require.rule == Rule::Divisor ? 0 : INT64_MAX};
  if (require.limit == DType::Float16) return {-65519, 65519};
  return visit_dtype(require.limit, []<typename T>(std::type_identity<T>) {
    using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, int64_t>>;
    return std::pair<int64_t, int64_t>(Limits::min(), Limits::max());
  });
}

template <typename T>
Shape arange_shape(const std::vector<KernelWriter::HostValue>& inputs, const HostRow& row) {
  const auto read = [&](size_t input) { return inputs[input](row).values<T>()[0]; };
  return {fn::Arange::length_of(read(0), read(1), read(2))};
}

// Whether the parameters are known to be valid, so that the kernel need not check them.
bool always_valid(const KernelWriter& writer, const Node& node, const fn::Random& random) {
  if (random.distribution == fn::Random::Distribution::Uniform) return true;
  std::array<Tensor, 2> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor* constant = writer.constant(node.inputs[i]);
    // A normal distribution's mean can be anything.
    const bool free = i == 0 && random.distribution == fn::Random::Distribution::Normal;
    if (!free && constant == nullptr) return false;
    parameters[i] =
        free ? Tensor::of<float>({1}, {0}) : constant->reshaped(constant->shape().with_leading(1));
  }
  const fn::RowIdentity identity;
  try {
    fn::Random(random.distribution, 0, {})
        .run(std::array<const Tensor*, 2>{&parameters[0], &parameters[1]}, {.identities = &identity});
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string fold_text(const Fold& fold, DType dtype, bool in_block, const std::string& place,
                      const std::string& first, const std::string& end) {
  using Kind = fn::Reduction;
  const bool finds_place = fold.kind >= Kind::ArgMin;
  const std::string term = finds_place ? fmt::format("placed({}, k)", fold.term(place)) : fold.term(place);
  const std::string read = fmt::format("[&](u32 k) {{ return {}; }}", term);
  const std::string combine =
      fold.kind == Kind::Sum
          ? "Sum()"
          : fmt::format("Extreme<{}>()", fold.kind == Kind::Max || fold.kind == Kind::ArgMax);
  return fmt::format("{}({}, {}, {}, {}, {}){}", in_block ? "fold_in_block" : "fold",
                     fold.kind == Kind::Sum ? zero_of(dtype) : read + "(0)", first, end, combine, read,
                     finds_place ? ".place" : "");
}

// Reduces in two stages: a block reduces each part, and then the parts are combined.
void define_fold_in_parts(KernelWriter& writer, ValueId result, const Fold& fold) {
  const DType dtype = writer.dtype(result);
  const Sizes sizes{writer.count(result), {kFoldParts}};
  const ValueId parts = writer.add_value(dtype, sizes);
  const auto start = [&](const std::string& part) {
    return fmt::format("part_start({}, {}, {})", fold.length.text(), part, kFoldParts);
  };
  const std::string part = coordinate(sizes, 1, 2);
  writer.define_stored(
      parts, fold_text(fold, dtype, true, coordinate(sizes, 0, 1), start(part), start(plus(part, "1"))),
      true);
  const auto term = [&](const std::string& place) {
    return writer.at(parts, plus(times(place, sizes[1]), "k"));
  };
  define_fold(writer, result, {fold.kind, sizes[1], {}, term});
}

}  // namespace

void define_fold(KernelWriter& writer, ValueId result, const Fold& fold) {
  const Extent& length = fold.length;
  const bool is_long = length.known() && length.fixed > kLongestSerialFold;
  if (writer.is_serial() && is_long) {
    throw Unsupported{fmt::format("one thread would run each pass, over more than {} values",
                                  format_count(kLongestSerialFold))};
  }
  const bool shared = !writer.is_serial() && !length.at_most(kShortestSharedFold - 1) &&
                      (is_long || fold.neighbours.at_most(kWarp - 1));
  // Two `?` sizes are usually an image's.
  const bool spans_blocks = length.known() ? length.fixed > kLongestBlockFold : length.words.size() > 1;
  if (shared && spans_blocks && fold.kind < fn::Reduction::ArgMin && writer.count(result).at_most(kWarp))
    return define_fold_in_parts(writer, result, fold);

  std::string text = fold_text(fold, writer.dtype(result), shared, "i", "0", length.text());
  if (shared) return writer.define_stored(result, std::move(text), true);
  const int64_t terms = length.known() ? length.fixed : kLongestSerialFold;
  writer.define(result, std::move(text), terms, terms);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Elementwise& operation) {
  const Sizes sizes = declare_result(writer, node, {}, agreed_sizes(writer, node));
  std::vector<std::string> values;
  values.reserve(node.inputs.size() + operation.instructions().size());
  for (const ValueId input : node.inputs) values.push_back(writer.broadcast_at(input, sizes));
  int64_t cost = 0;
  for (const auto& [function, operand, result, operands] : operation.instructions()) {
    std::vector<std::string> given;
    given.reserve(operands.size());
    for (const int each : operands) given.push_back(values[each]);
    if (function == Scalar::Cast) {
      values.push_back(cast_text(given[0], operand, result));
    } else if (function == Scalar::Where) {
      values.push_back(fmt::format("({} ? {} : {})", given[0], given[1], given[2]));
    } else {
      const bool negates = function == Scalar::Invert && operand == DType::Bool;
      values.push_back(fmt::format("op_{}<{}>({})", negates ? "not" : numeric::name_of(function),
                                   device_type(operand), join(given, ", ")));
    }
    const bool slow = (function >= Scalar::Exp && function <= Scalar::Sigmoid) ||
                      (function >= Scalar::FloorDivide && function <= Scalar::Power);
    cost += slow ? 10 : 1;
  }
  writer.define(node.outputs[0], values.back(), cost);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Reduce& reduce) {
  const ValueId input = node.inputs[0];
  const Sizes& from = writer.sizes(input);
  const Extent length = product(from, reduce.first, reduce.last);
  const Extent inner = product(from, reduce.last);
  const bool sums = reduce.reduction == fn::Reduction::Sum;
  if (!sums && length.is(0)) throw Unsupported{"it has no values to choose from"};
  if (!sums && !length.known()) {
    writer.on_host([length](const HostRow& row) {
      if (length.in(row.record) == 0) throw Error("no values to choose from.");
    });
  }
  declare_result(writer, node);
  const DType dtype = sums ? writer.dtype(node.outputs[0]) : writer.dtype(input);
  const Sizes kept{product(from, 0, reduce.first), inner};
  const auto term = [&](const std::string& place) {
    const std::string line = plus(times(coordinate(kept, 0, 1, place), length), "k");
    return cast_text(writer.at(input, plus(times(line, inner), coordinate(kept, 1, 2, place))),
                     writer.dtype(input), dtype);
  };
  define_fold(writer, node.outputs[0], {reduce.reduction, length, inner, term});
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Matmul& /*operation*/) {
  const Sizes sizes = declare_result(writer, node);
  Sizes left = writer.sizes(node.inputs[0]);
  Sizes right = writer.sizes(node.inputs[1]);
  const size_t stack_rank = sizes.size() - (left.size() > 1 ? 1 : 0) - (right.size() > 1 ? 1 : 0);
  const Sizes stack = axes_of(sizes, 0, stack_rank);
  if (left.size() == 1) left.insert(left.begin(), Extent{});
  if (right.size() == 1) right.emplace_back();
  const Extent depth = left.back().known() ? left.back() : right[right.size() - 2];
  const Extent rows = left[left.size() - 2];
  const Extent columns = right.back();
  if (!columns.is(1) || !stack.empty()) writer.keep(node.inputs[0]);
  if (!rows.is(1) || !stack.empty()) writer.keep(node.inputs[1]);

  const Sizes whole{product(stack), rows, columns};
  const auto term = [&](const std::string& place) {
    const auto read = [&](ValueId side, const Sizes& own, const std::string& y, const std::string& x) {
      const size_t rank = own.size();
      const std::string matrix =
          broadcast_place(axes_of(own, 0, rank - 2), stack, coordinate(whole, 0, 1, place));
      return writer.at(side, plus(times(plus(times(matrix, own[rank - 2]), y), own[rank - 1]), x));
    };
    return fmt::format("op_multiply({}, {})", read(node.inputs[0], left, coordinate(whole, 1, 2, place), "k"),
                       read(node.inputs[1], right, "k", coordinate(whole, 2, 3, place)));
  };
  define_fold(writer, node.outputs[0], {fn::Reduction::Sum, depth, product({rows, columns}), term});
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Require& require) {
  using Rule = fn::Require::Rule;
  const ValueId input = node.inputs[0];
  if (require.rule == Rule::Whole) {
    writer.keep(input);
    writer.flag_row_if(writer.count(input), fmt::format("!(fabs({}) < 0x1p63)", writer.at(input)));
  } else if (!is_float(writer.dtype(input))) {
    writer.keep(input);
    const auto bound = [](int64_t number) { return literal_of(Tensor::scalar(number)); };
    const auto [least, most] = range_of(require);
    const std::string highest =
        require.rule == Rule::Class ? writer.at(node.inputs[1]) + " - 1" : bound(most);
    writer.flag_row_if(writer.count(input),
                       fmt::format("{}between({}, {}, {})", require.rule == Rule::Divisor ? "" : "!",
                                   writer.at(input), bound(least), highest));
  }
  writer.declare(node.outputs[0], writer.sizes(input));
  writer.define(node.outputs[0], writer.at(input), 0);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Arange& /*operation*/) {
  const DType dtype = writer.dtype(node.inputs[0]);
  KernelWriter::ShapeRule rule;
  if (!writer.graph().types[node.outputs[0]].shape.is_known()) {
    std::vector<KernelWriter::HostValue> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(writer.host_value(input));
    rule = [inputs, dtype](fn::InputTypes, const HostRow& row) {
      return dtype == DType::Int64 ? arange_shape<int64_t>(inputs, row) : arange_shape<double>(inputs, row);
    };
  }
  declare_result(writer, node, rule);
  writer.define(node.outputs[0], fmt::format("op_add({}, op_multiply({}(i), {}))", writer.at(node.inputs[0]),
                                             device_type(dtype), writer.at(node.inputs[2])));
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Random& random) {
  const HostSettings settings(writer, node, random.sizes);
  KernelWriter::ShapeRule rule;
  if (settings.vary()) {
    rule = [settings, distribution = random.distribution](fn::InputTypes types, const HostRow& row) {
      return fn::Random(distribution, 0, settings.in(row)).result_type(types).shape;
    };
  }
  const Sizes sizes = declare_result(writer, node, rule);
  const std::string parameters =
      writer.broadcast_at(node.inputs[0], sizes) + ", " + writer.broadcast_at(node.inputs[1], sizes);
  if (!always_valid(writer, node, random)) {
    writer.keep(node.inputs[0]);
    writer.keep(node.inputs[1]);
    const bool scalars = writer.count(node.inputs[0]).is(1) && writer.count(node.inputs[1]).is(1);
    writer.flag_row_if(scalars ? Extent{} : product(sizes),
                       fmt::format("!suits_{}({})", random.name(), parameters));
  }
  writer.define(node.outputs[0],
                fmt::format("{}({}, i, {})", random.name(), writer.draws(random.stream), parameters),
                kDrawCost);
}

}  // namespace headrace::cuda
