#include "function/run/plan.h"

#include <algorithm>
#include <unordered_map>

namespace headrace::fn {
namespace {

// A tile's values should fit in the second-level cache, with room to spare for its input and output.
constexpr int64_t kTileBytes = 192 << 10;
// Each step costs something for each tile, so a function of many steps gets larger ones.
constexpr int64_t kTileBytesOfAStep = 16 << 10;
constexpr int64_t kMostTileBytes = 1 << 20;
constexpr int64_t kTileOfUnboundedSizes = 32;
// A step over this much of one element takes far longer than handing it to another core.
constexpr int64_t kSlowStepBytes = 512 << 10;

int64_t known_bytes(const TensorType& type) {
  if (!type.shape.is_known()) return 0;
  return std::min(type.shape.count(), kMaxTensorBytes) * static_cast<int64_t>(size_of(type.dtype));
}

// Whether its results may be far larger than its inputs.
bool is_unbounded(const Step& step) {
  return step.traits.heavy || std::ranges::any_of(step.blocks, &Block::has_unknown_sizes) ||
         (!step.traits.ragged && std::ranges::any_of(step.output_types, [](const TensorType& type) {
           return !type.shape.is_known();
         }));
}

class Planner {
 public:
  Planner(const Graph& graph, bool optimize)
      : graph_(graph), optimize_(optimize), constants_(graph.types.size()) {
    for_each_node(graph.body, [&](const Node& node) {
      if (!node.constant) return;
      constants_[node.outputs[0]] =
          std::make_shared<const Column>(node.constant->reshaped(node.constant->shape().with_leading(1)));
    });
  }

  Block plan_region(const Region& region, const std::vector<ValueId>& captured) const {
    Slots slots;
    for (const ValueId value : captured) slots.add(value);
    for (const ValueId value : region.parameters) slots.add(value);
    const size_t arguments = slots.values.size();

    Block block{.result_types = graph_.types_of(region.results), .traits = traits_of(region)};
    for (const Node& node : region.nodes) {
      if (!node.constant) block.steps.push_back(plan_step(node, region, slots));
    }
    for (const ValueId result : region.results) block.results.push_back(operand(result, slots));
    block.slots = slots.values.size();
    block.reads_argument = mark_last_uses(block);
    block.reads_argument.resize(arguments);
    for (Step& step : block.steps) {
      if (optimize_ && step.node->operation) choose_overwritten(step);
    }
    measure(block, slots, captured.size(), arguments);
    return block;
  }

 private:
  struct Slots {
    std::vector<ValueId> values;
    std::unordered_map<ValueId, int> of;

    int add(ValueId value) {
      values.push_back(value);
      return of[value] = static_cast<int>(values.size() - 1);
    }
  };

  // A value that only the other side of a branch captures is in `slots` too.
  Operand operand(ValueId value, const Slots& slots) const {
    return constants_[value] ? Operand{.constant = constants_[value]} : Operand{.slot = slots.of.at(value)};
  }

  Step plan_step(const Node& node, const Region& region, Slots& slots) const {
    Step step{.node = &node, .traits = traits_of(node), .output_types = graph_.types_of(node.outputs)};
    std::vector<ValueId> captured = captured_values(node);
    std::erase_if(captured, [&](ValueId value) { return constants_[value] != nullptr; });
    int64_t bytes = 0;
    for (const ValueId input : node.inputs) {
      if (node.operation && node.operation->shape_depends_on(step.inputs.size()))
        step.shaping_inputs.push_back(step.inputs.size());
      step.inputs.push_back(operand(input, slots));
      bytes += known_bytes(graph_.types[input]);
    }
    for (const ValueId value : captured) step.inputs.push_back(operand(value, slots));
    for (const Region& inner : node.regions) step.blocks.push_back(plan_region(inner, captured));
    for (const ValueId output : node.outputs) {
      step.outputs.push_back(slots.add(output));
      const auto result = std::find(region.results.begin(), region.results.end(), output);
      step.results.push_back(
          result == region.results.end() ? -1 : static_cast<int>(result - region.results.begin()));
      bytes += known_bytes(graph_.types[output]);
    }
    step.slow = !step.traits.effect && (step.traits.heavy || bytes >= kSlowStepBytes);
    return step;
  }

  // Returns which slots are read at all.
  static std::vector<bool> mark_last_uses(Block& block) {
    std::vector<bool> read_later(block.slots);
    const auto mark = [&](std::vector<Operand>& operands) {
      for (auto each = operands.rbegin(); each != operands.rend(); ++each) {
        if (each->constant) continue;
        each->last_use = !read_later[each->slot];
        read_later[each->slot] = true;
      }
    };
    mark(block.results);
    for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) mark(step->inputs);
    return read_later;
  }

  void choose_overwritten(Step& step) const {
    for (size_t i = 0; i < step.inputs.size() && !step.outputs.empty(); ++i) {
      const Operand& input = step.inputs[i];
      const auto same_slot = [&](const Operand& other) { return other.slot == input.slot; };
      if (input.last_use && step.node->operation->may_overwrite(i) &&
          graph_.types[step.node->inputs[i]] == step.output_types[0] &&
          step.output_types[0].dtype != DType::Bytes &&  // which would go on keeping its old contents
          std::count_if(step.inputs.begin(), step.inputs.end(), same_slot) == 1) {
        step.overwritten = static_cast<int>(i);
        return;
      }
    }
  }

  void measure(Block& block, const Slots& slots, size_t captures, size_t arguments) const {
    const auto bytes_in = [&](int slot) {
      const TensorType& type = graph_.types[slots.values[slot]];
      if (slot < static_cast<int>(captures))
        return known_bytes(type) <= kSmallCaptureBytes ? known_bytes(type) : 0;
      block.has_unknown_sizes |= !type.shape.is_known() || type.dtype == DType::Bytes;
      return known_bytes(type);
    };
    const auto is_temporary = [&](const Operand& operand) {
      return operand.slot >= static_cast<int>(arguments);
    };
    int64_t live = 0;
    int64_t ends = 1;  // the arguments and results, which pass through the cache too
    int slow_steps = 0;
    for (const Step& step : block.steps) {
      const bool in_place = step.overwritten >= 0 && is_temporary(step.inputs[step.overwritten]);
      int64_t added = 0;
      for (size_t i = 0; i < step.outputs.size(); ++i)
        (step.results[i] < 0 ? added : ends) += bytes_in(step.outputs[i]);
      block.peak_bytes = std::max(block.peak_bytes, live + (in_place ? 0 : added) + inner_bytes(step));
      live += added;
      for (const Operand& input : step.inputs) {
        if (input.last_use)
          (is_temporary(input) ? live : ends) += (is_temporary(input) ? -1 : 1) * bytes_in(input.slot);
      }
      block.reused_buffers += in_place ? 1 : 0;
      for (const Block& inner : step.blocks) {
        block.has_unknown_sizes |= inner.has_unknown_sizes;
        block.reused_buffers += inner.reused_buffers;
      }
      slow_steps += step.slow ? 1 : 0;
    }
    block.has_parallel_steps = optimize_ && slow_steps > 1;
    const int64_t row_bytes = block.peak_bytes + ends;
    const int64_t tile_bytes =
        row_bytes > kTileBytesOfAStep
            ? kTileBytes
            : std::clamp(std::ssize(block.steps) * kTileBytesOfAStep, kTileBytes, kMostTileBytes);
    block.tile = std::max<int64_t>(tile_bytes / row_bytes, 1);
    block.is_unbounded = block.has_unknown_sizes && std::ranges::any_of(block.steps, is_unbounded);
    if (block.is_unbounded) block.tile = std::min(block.tile, kTileOfUnboundedSizes);
    if (!optimize_ || block.traits.heavy || block.traits.waits || block.traits.prints) block.tile = 1;
  }

  int64_t inner_bytes(const Step& step) const {
    int64_t most = 0;
    for (const Block& inner : step.blocks) {
      int64_t rows = 1;
      if (step.node->kind == NodeKind::MapRows) {
        const int64_t given = graph_.types[step.node->inputs[0]].shape[0];
        rows = given == kUnknownSize ? 1 : std::min(given, inner.tile);
      }
      most = std::max(most, inner.peak_bytes * rows);
    }
    return most;
  }

  const Graph& graph_;
  bool optimize_;
  std::vector<std::shared_ptr<const Column>> constants_;  // by ValueId
};

}  // namespace

Block plan(const Graph& graph, bool optimize) { return Planner(graph, optimize).plan_region(graph.body, {}); }

}  // namespace headrace::fn
