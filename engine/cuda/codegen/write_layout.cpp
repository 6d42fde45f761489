// Operations that arrange values. None stores anything: each only says where to read.
#include "cuda/codegen/host_settings.h"
#include "cuda/codegen/write_steps.h"
#include "function/ops/index.h"
#include "function/ops/layout.h"
#include "function/ops/roll.h"

namespace headrace::cuda {
namespace {

void write_view(KernelWriter& writer, const Node& node, KernelWriter::ShapeRule rule = {},
                const std::vector<std::optional<Extent>>& known = {}) {
  declare_result(writer, node, std::move(rule), known);
  writer.define(node.outputs[0], writer.at(node.inputs[0]), 0);
}

}  // namespace

void write_operation(KernelWriter& writer, const Node& node, const fn::InsertAxis& insert) {
  const Sizes& from = writer.sizes(node.inputs[0]);
  std::vector<std::optional<Extent>> known(from.begin(), from.end());
  known.insert(known.begin() + insert.axis, Extent{});
  write_view(writer, node, {}, known);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Placeholder& /*operation*/) {
  const TensorType& type = writer.graph().types[node.outputs[0]];
  const std::vector<std::optional<Extent>> empty(type.shape.rank(), Extent{0});
  writer.declare(node.outputs[0], writer.sizes_for(type.shape, empty));
  writer.define(node.outputs[0], zero_of(type.dtype), 0);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Transpose& transpose) {
  const Shape& order = transpose.order;
  const Sizes& from = writer.sizes(node.inputs[0]);
  Sizes sizes;
  for (const int64_t axis : order) sizes.push_back(from[axis]);
  std::string place = "0";
  for (int axis = 0; axis < order.rank(); ++axis)
    place = plus(place, times(coordinate(sizes, axis, axis + 1), product(from, order[axis] + 1)));
  writer.declare(node.outputs[0], sizes);
  writer.define(node.outputs[0], writer.at(node.inputs[0], place));
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Roll& operation) {
  const size_t axis = operation.axis;
  const Sizes& sizes = writer.sizes(node.inputs[0]);
  const Extent stride = product(sizes, axis + 1);
  const std::string here = coordinate(sizes, axis, axis + 1);
  const std::string there =
      fmt::format("rolled({}, {}, {})", here, writer.at(node.inputs[1]), sizes[axis].text());
  writer.keep(node.inputs[1]);
  writer.declare(node.outputs[0], sizes);
  writer.define(node.outputs[0],
                writer.at(node.inputs[0], fmt::format("i + ({} - {}) * {}", there, here, stride.text())), 4);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::RollPatch& operation) {
  const size_t axis = operation.axis;
  const Sizes& sizes = writer.sizes(node.inputs[0]);
  for (size_t bound = 1; bound < node.inputs.size(); ++bound) writer.keep(node.inputs[bound]);
  const auto between = [&](size_t side) {
    return fmt::format("{0} >= {1} && {0} < {2}", coordinate(sizes, axis + side, axis + side + 1),
                       writer.at(node.inputs[1 + 2 * side]), writer.at(node.inputs[2 + 2 * side]));
  };
  const std::string place = fmt::format("!({0} && {1}) ? i : i < {2} ? i + {3} - {2} : i - {2}", between(0),
                                        between(1), product(sizes, 1).text(), product(sizes).text());
  writer.declare(node.outputs[0], sizes);
  writer.define(node.outputs[0], writer.at(node.inputs[0], place), 8);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Concatenate& operation) {
  const size_t axis = operation.axis;
  constexpr size_t kMostParts = 256;
  if (node.inputs.size() > kMostParts)
    throw Unsupported{fmt::format("it joins more than {} tensors", kMostParts)};
  const Sizes sizes = declare_result(writer, node);
  const std::string outer = coordinate(sizes, 0, axis);
  std::string code = fmt::format("[&] {{ u32 k = {};", coordinate(sizes, axis, sizes.size()));
  for (const ValueId& part : node.inputs) {
    const Extent length = product(writer.sizes(part), axis);
    const std::string value = writer.at(part, plus(times(outer, length), "k"));
    code += &part == &node.inputs.back()
                ? fmt::format(" return {}; }}()", value)
                : fmt::format(" if (k < {0}) return {1}; k -= {0};", length.text(), value);
  }
  writer.define(node.outputs[0], std::move(code));
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Pad& pad) {
  const ValueId input = node.inputs[0];
  const HostSettings widths(writer, node, pad.widths);
  const Sizes sizes = declare_result(writer, node, widths.rule<fn::Pad>());
  const Sizes& from = writer.sizes(input);
  std::string inside = "true";
  std::string place = "0";
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Extent before{2 * axis < pad.widths.size() ? pad.widths[2 * axis].read({}).value_or(0) : 0};
    if (2 * axis < pad.widths.size() && pad.widths[2 * axis].is_input()) {
      before = {1, {writer.add_words(1)}};
      writer.on_host([widths, axis, word = before.words[0]](const HostRow& row) {
        row.record[word] = widths.in(row)[2 * axis].value;
      });
    }
    // The subtraction is unsigned, so one comparison tests both ends.
    const std::string own = fmt::format("({} - {})", coordinate(sizes, axis, axis + 1), before.text());
    if (sizes[axis] != from[axis]) inside += fmt::format(" && {} < {}", own, from[axis].text());
    place = plus(place, times(own, product(from, axis + 1)));
  }
  writer.keep(node.inputs[1]);
  writer.define(node.outputs[0],
                fmt::format("{} ? {} : {}", inside, writer.at(input, place), writer.at(node.inputs[1])));
}

void write_operation(KernelWriter& writer, const Node& node, const fn::SizeOf& size) {
  writer.declare(node.outputs[0], {});
  writer.define(node.outputs[0], writer.sizes(node.inputs[0])[size.axis].text());
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Reshape& reshape) {
  write_view(writer, node, HostSettings(writer, node, reshape.sizes).rule<fn::Reshape>());
}

void write_operation(KernelWriter& writer, const Node& node, const fn::RequireLength& /*operation*/) {
  write_view(writer, node);
}

void write_operation(KernelWriter& writer, const Node& node, const fn::Fill& fill) {
  writer.keep(node.inputs[0]);
  write_view(writer, node, HostSettings(writer, node, fill.sizes).rule<fn::Fill>());
}

}  // namespace headrace::cuda
