#include "model/cost_graph.h"

#include <algorithm>
#include <cmath>

namespace headrace::model {
namespace {

void visit(const CostGraph& graph, int place, std::vector<bool>& seen, std::vector<int>& order) {
  if (place < 0 || seen[place]) return;
  seen[place] = true;
  for (const int input : graph.stages[place].inputs) visit(graph, input, seen, order);
  visit(graph, graph.stages[place].branch, seen, order);
  order.push_back(place);
}

// Zero times for ever is zero.
double product(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

double count_of(const Stage& stage, const std::vector<Output>& outputs, double Output::*count) {
  if (stage.role() == NodeRole::Source) return stage.size;
  double taken = outputs[stage.inputs.front()].*count;
  for (size_t index = 1; index < stage.inputs.size(); ++index) {
    const double other = outputs[stage.inputs[index]].*count;
    taken = stage.role() == NodeRole::Zip ? std::min(taken, other) : taken + other;
  }
  switch (stage.role()) {
    case NodeRole::Batch:
      return std::ceil(taken / stage.size);
    case NodeRole::Repeat:
      if (count == &Output::distinct_count) return taken;
      return product(taken, count == &Output::bounded_count && stage.size == kForEver ? kPassesOfEndlessRepeat
                                                                                      : stage.size);
    case NodeRole::Take:
      // What is taken from an endless input has an end of its own.
      return outputs[stage.inputs.front()].count == kForEver && count == &Output::bounded_count
                 ? stage.size
                 : std::min(taken, stage.size);
    case NodeRole::Skip:
      return std::max(0.0, taken - stage.size);
    case NodeRole::Interleave:
      return product(taken, outputs[stage.branch].*count);
    case NodeRole::Source:
    case NodeRole::Map:
    case NodeRole::Filter:
    case NodeRole::Subset:
    case NodeRole::Shuffle:
    case NodeRole::Shard:
    case NodeRole::Unbatch:
    case NodeRole::Zip:
    case NodeRole::Concatenate:
    case NodeRole::Mix:
    case NodeRole::Cache:
    case NodeRole::Prefetch:
    case NodeRole::Consumer:
      break;
  }
  return product(taken, stage.yield);
}

void work_out_bytes(const Stage& stage, const std::vector<Output>& outputs, Output& output) {
  const auto taken = [&](double Output::*bytes) {
    double sum = 0;
    for (const int input : stage.inputs) sum += outputs[input].*bytes;
    return stage.role() == NodeRole::Zip ? sum : sum / static_cast<double>(stage.inputs.size());
  };
  switch (stage.role()) {
    case NodeRole::Source:
    case NodeRole::Map:
    case NodeRole::Unbatch:
      output.bytes = stage.bytes;
      output.loaded_bytes = stage.bytes + stage.deferred_bytes;
      break;
    case NodeRole::Batch:
      output.bytes = output.loaded_bytes = stage.bytes * std::min(stage.size, taken(&Output::count));
      break;
    case NodeRole::Cache:
      output.bytes = output.loaded_bytes = taken(&Output::loaded_bytes);
      break;
    case NodeRole::Interleave:
      output.bytes = outputs[stage.branch].bytes;
      output.loaded_bytes = outputs[stage.branch].loaded_bytes;
      break;
    default:
      output.bytes = taken(&Output::bytes);
      output.loaded_bytes = taken(&Output::loaded_bytes);
  }
}

bool adds_variety(const Stage& stage) {
  const Randomness randomness = stage.descriptor->traits.randomness;
  return randomness == Randomness::Seeded || (randomness == Randomness::OfUserCode && stage.function.draws) ||
         !stage.keeps_order;
}

}  // namespace

int64_t whole_bytes(double bytes) { return std::llround(std::min(0x1p62, bytes)); }

std::vector<int> CostGraph::order() const {
  std::vector<bool> seen(stages.size());
  std::vector<int> order;
  visit(*this, output, seen, order);
  return order;
}

int CostGraph::next_after(int stage) const {
  int reader = -1;
  for (int place = 0; place < std::ssize(stages); ++place) {
    const Stage& other = stages[place];
    if (other.branch != stage && std::count(other.inputs.begin(), other.inputs.end(), stage) == 0) continue;
    if (reader >= 0 || other.inputs.size() > 1 || other.branch >= 0) return -1;
    reader = place;
  }
  return reader;
}

std::vector<Output> outputs_of(const CostGraph& graph) {
  std::vector<Output> outputs(graph.stages.size());
  for (const int place : graph.order()) {
    const Stage& stage = graph.stages[place];
    Output& output = outputs[place];
    for (const auto count : {&Output::count, &Output::bounded_count, &Output::distinct_count})
      output.*count = count_of(stage, outputs, count);
    if (output.count < kForEver) output.bounded_count = output.count;
    work_out_bytes(stage, outputs, output);
    output.varies = adds_variety(stage);
    output.has_empty_cache = stage.role() == NodeRole::Cache && !stage.filled;
    const auto inherit = [&](int from) {
      output.varies = output.varies || outputs[from].varies;
      output.has_empty_cache = output.has_empty_cache || outputs[from].has_empty_cache;
    };
    const auto hands_on = [&](bool Output::*random_access) {
      return stage.descriptor->traits.input_access == InputAccess::Kept &&
             std::all_of(stage.inputs.begin(), stage.inputs.end(),
                         [&](int input) { return outputs[input].*random_access; });
    };
    output.random_access = stage.random_access || stage.filled || hands_on(&Output::random_access);
    output.random_access_again =
        stage.random_access || stage.role() == NodeRole::Cache || hands_on(&Output::random_access_again);
    std::for_each(stage.inputs.begin(), stage.inputs.end(), inherit);
    if (stage.branch >= 0) inherit(stage.branch);
  }
  return outputs;
}

bool is_fused(const Stage& input, const Stage& stage) {
  const auto settings = [](const Stage& each) {
    return policy::MapSettings{each.fusable, each.calls, each.keeps_order, each.skips_errors, each.on_gpu};
  };
  return policy::fuses(settings(input), settings(stage));
}

}  // namespace headrace::model
