// Branches, loops and map_fn.
#include <algorithm>

#include "cuda/codegen/write_steps.h"
#include "function/operations.h"

namespace headrace::cuda {
namespace {

using fn::NodeKind;
using fn::Region;

template <typename T>
constexpr bool kHasNoKernel =
    fn::OneOf<T, fn::Accumulate, fn::Bincount, fn::DecodeVideo, fn::EncodeJpeg, fn::Epoch, fn::MoveKeypoints,
              fn::SearchSorted, fn::Sort, fn::TextParts, fn::Tokenize, fn::Count, fn::DecodeAudio,
              fn::DecodeMask, fn::Fail, fn::Format, fn::JoinTexts, fn::LineEnd, fn::Load, fn::Lookup,
              fn::MelSpectrogram, fn::MoveBoxes, fn::Print, fn::ImageSize, fn::Sleep, fn::SliceText, fn::Spin,
              fn::Split, fn::TextFunction, fn::Utf8Bytes, fn::VisibleRows>;

void write_region(KernelWriter& writer, const Region& region) {
  for (const Node& node : region.nodes) write_node(writer, node);
}

void keep_captures(KernelWriter& writer, const Node& node) {
  for (const ValueId value : fn::captured_values(node)) writer.keep(value);
}

// Each side's steps are skipped by the rows that do not take it, and a result reads only the side taken.
void write_if(KernelWriter& writer, const Node& node) {
  writer.keep(node.inputs[0]);
  const std::string condition = writer.at(node.inputs[0]);
  std::vector<const Region*> sides;
  for (const Region& side : node.regions) {
    writer.guarded(&side == node.regions.data() ? condition : "!" + condition, [&] {
      if (only_fails(side)) return writer.flag_row_if({}, "true");
      write_region(writer, side);
    });
    sides.push_back(only_fails(side) ? nullptr : &side);
  }
  writer.enter(node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (sides[0] == nullptr || sides[1] == nullptr) throw Unsupported{"one of its sides always fails"};
    const ValueId yes = sides[0]->results[i];
    const ValueId no = sides[1]->results[i];
    if (writer.sizes(yes) != writer.sizes(no)) throw Unsupported{"its two sides may give different sizes"};
    writer.declare(node.outputs[i], writer.sizes(yes));
    writer.define(node.outputs[i], fmt::format("{} ? {} : {}", condition, writer.at(yes), writer.at(no)));
  }
}

void copy(KernelWriter& writer, ValueId from, ValueId to, const std::string& start = "0") {
  writer.add_step(writer.count(from),
                  fmt::format("{}({}) = {};\n", KernelWriter::name(to), plus(start, "i"), writer.at(from)));
}

ValueId stored_copy(KernelWriter& writer, ValueId value) {
  const ValueId copy = writer.add_value(writer.dtype(value), writer.sizes(value));
  writer.define_stored(copy, writer.at(value));
  return copy;
}

Sizes fixed_sizes(KernelWriter& writer, ValueId value) {
  const Shape& shape = writer.graph().types[value].shape;
  if (!shape.is_known()) throw Unsupported{"a size inside it depends on the data"};
  return writer.sizes_for(shape);
}

// One thread runs a row's whole loop.
void write_loop(KernelWriter& writer, const Node& node) {
  const Region& body = node.regions[0];
  keep_captures(writer, node);
  for (const ValueId output : node.outputs) {
    writer.declare(output, fixed_sizes(writer, output));
    writer.reserve(output);
  }
  const auto write_loop = [&] {
    std::vector<ValueId> carried{stored_copy(writer, node.inputs[0])};
    for (size_t i = 0; i < body.parameters.size(); ++i) {
      carried.push_back(body.parameters[i]);
      writer.declare(carried.back(), fixed_sizes(writer, carried.back()));
      writer.define_stored(carried.back(), writer.at(node.inputs[i + 1]));
    }
    const std::string pass = writer.serial_pass("pass", fn::traits_of(body).random, [&] {
      write_region(writer, body);
      // Any result may read any of the carried values, so none changes until all are computed.
      std::vector<ValueId> next;
      next.reserve(body.results.size());
      for (const ValueId result : body.results) next.push_back(stored_copy(writer, result));
      for (size_t i = 0; i < next.size(); ++i) copy(writer, next[i], carried[i]);
    });
    writer.add_step({}, fmt::format("for (u64 pass = 0; {} && {}; ++pass) {{\n{}}}\n", writer.at(carried[0]),
                                    writer.next_pass(), indented(pass)));
    for (size_t i = 0; i < node.outputs.size(); ++i) copy(writer, carried[i + 1], node.outputs[i]);
  };
  writer.add_step({}, writer.serially(write_loop));
}

// One thread runs the body for each of the input's rows.
void write_map_rows(KernelWriter& writer, const Node& node) {
  const Region& body = node.regions[0];
  const ValueId input = node.inputs[0];
  const Extent length = writer.sizes(input)[0];
  if (node.shares_draws) throw Unsupported{"the frames of a clip, and instance masks, have no kernels"};
  keep_captures(writer, node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Sizes sizes = fixed_sizes(writer, body.results[i]);
    sizes.insert(sizes.begin(), length);
    writer.declare(node.outputs[i], sizes);
    writer.reserve(node.outputs[i]);
    if (length.known()) continue;
    writer.on_host(
        [sizes](const HostRow& row) { KernelWriter::set_sizes(sizes, shape_in(sizes, row.record), row); });
  }
  const ValueId parameter = body.parameters[0];
  const std::string item = fmt::format("item{}", parameter);
  const std::string pass = writer.serial_pass(item, fn::traits_of(body).random, [&] {
    writer.declare(parameter, axes_of(writer.sizes(input), 1));
    writer.define(parameter, writer.at(input, plus(times(item, writer.count(parameter)), "i")), 0);
    write_region(writer, body);
    for (size_t i = 0; i < node.outputs.size(); ++i)
      copy(writer, body.results[i], node.outputs[i], times(item, writer.count(body.results[i])));
  });
  writer.add_step(length, fmt::format("const u32 {} = i;\n{}", item, pass));
}

}  // namespace

bool is_visible_effect(const Node& node) {
  return node.operation && node.operation->traits().effect && node.as<fn::Fail>() == nullptr;
}

bool only_fails(const Region& region) {
  bool others = false;
  fn::for_each_node(region, [&](const Node& node) { others = others || is_visible_effect(node); });
  const auto fails = [](const Node& node) { return node.as<fn::Fail>() != nullptr; };
  return !others && std::any_of(region.nodes.begin(), region.nodes.end(), fails);
}

Sizes declare_result(KernelWriter& writer, const Node& node, KernelWriter::ShapeRule rule,
                     const std::vector<std::optional<Extent>>& known) {
  const ValueId result = node.outputs[0];
  writer.declare(result, writer.sizes_for(writer.graph().types[result].shape, known));
  writer.infer(node, writer.sizes(result), std::move(rule));
  return writer.sizes(result);
}

void write_node(KernelWriter& writer, const Node& node) {
  writer.enter(node);
  switch (node.kind) {
    case NodeKind::Constant:
      return;
    case NodeKind::If:
      return write_if(writer, node);
    case NodeKind::Loop:
      return write_loop(writer, node);
    case NodeKind::MapRows:
      return write_map_rows(writer, node);
    case NodeKind::Operation:
      break;
  }
  fn::AllOperations::visit(*node.operation, [&]<typename T>(const T& operation) {
    if constexpr (kHasNoKernel<T>) {
      throw Unsupported{fmt::format("{} has no kernel", operation.name())};
    } else if constexpr (std::is_same_v<T, fn::TruePositions>) {
      throw Unsupported{"its size depends on the mask's values"};
    } else if constexpr (std::is_same_v<T, fn::FusedNormalize>) {
      for (const Node& step : operation.steps()) write_node(writer, step);
    } else {
      write_operation(writer, node, operation);
    }
  });
}

}  // namespace headrace::cuda
