#include "advisor/edits/map_split.h"

#include <algorithm>

#include "advisor/sampling/graph_builder.h"
#include "core/work.h"
#include "nodes/transform/node_function.h"
#include "pipeline/running/dry_run.h"
#include "runtime/streams/loading_stream.h"

namespace headrace::advisor {
namespace {

using ProgramPtr = std::shared_ptr<const Program>;

constexpr size_t kMostSplits = 8;

// Each operation with its settings, its literals and the types that it takes and gives.
void collect_operations(const ExplainedRegion& region, std::map<std::string, std::string> types,
                        std::multiset<std::string>& operations) {
  for (const ExplainedValue& parameter : region.parameters) types[parameter.name] = parameter.type;
  for (const ExplainedNode& node : region.nodes) {
    std::string text = node.operation + ' ' + node.attributes;
    for (const std::string& input : node.inputs) text += ' ' + (types.contains(input) ? types[input] : input);
    for (const ExplainedValue& output : node.outputs) text += " > " + (types[output.name] = output.type);
    // Both halves may work out the same constant.
    if (node.operation != "constant") operations.insert(std::move(text));
    for (const ExplainedRegion& inner : node.regions) collect_operations(inner, types, operations);
  }
}

// A draft decode gives other pixels when it is parted from its resize, so it counts as an operation.
std::multiset<std::string> operations_of(std::initializer_list<const Program*> programs) {
  std::multiset<std::string> operations;
  for (const Program* program : programs) {
    const Explanation explanation = program->explain();
    collect_operations(explanation.traced, {}, operations);
    for (const Explanation::Rewrite& rewrite : explanation.rewrites) {
      for (int draft = 0; rewrite.pass == "draft decoding" && draft < rewrite.count; ++draft)
        operations.insert(rewrite.pass);
    }
  }
  return operations;
}

ProgramPtr compile(const NodeSetup& map, const std::string& text, const SignaturePtr& input,
                   bool eager = false) {
  NodeSetup variant = variant_of(map, {{"fn", Value::scalar(text)}});
  if (eager) {
    auto options = std::make_shared<CheckOptions>(*variant.options);
    options->eager = true;
    variant.options = std::move(options);
  }
  return function_of(variant)->program_for(input);
}

struct Tally {
  Cost cost;
  double bytes = 0;
};

// Returns the results, without the elements that fail.
std::vector<Chunk> run_timed(const Program& program, const std::vector<Chunk>& inputs, Stopwatch& stopwatch,
                             Tally& tally) {
  std::vector<Chunk> results;
  for (const Chunk& input : inputs) {
    stopwatch.lap();
    std::vector<Chunk> chunks = program.run(input, {});
    tally.cost += stopwatch.lap();
    for (Chunk& chunk : chunks) {
      if (chunk.failed()) continue;
      tally.bytes += static_cast<double>(chunk.byte_size());
      results.push_back(std::move(chunk));
    }
  }
  return results;
}

struct Candidate {
  Halves texts;
  ProgramPtr first;
  ProgramPtr second;
  Tally first_tally;
  Tally second_tally;
  bool leaves_files_unread = false;
};

std::optional<Candidate> traced(const NodeSetup& map, const Program& whole, const SignaturePtr& input,
                                Halves texts) {
  try {
    // Eager mode keeps an unused draw too, which would have changed the keys of later draws.
    if (compile(map, texts.first, input, true)->draws_random_numbers()) return std::nullopt;
    ProgramPtr first = compile(map, texts.first, input);
    ProgramPtr second = compile(map, texts.second, first->output());
    const bool same = *second->output() == *whole.output() &&
                      first->warnings().size() + second->warnings().size() <= whole.warnings().size() &&
                      operations_of({first.get(), second.get()}) == operations_of({&whole});
    if (!same || operations_of({first.get()}).empty() || operations_of({second.get()}).empty())
      return std::nullopt;
    return Candidate{std::move(texts), std::move(first), std::move(second)};
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<MapSplit> find_splits(const Stage& map, const NodeSample& sample, double seconds) {
  if (sample.programs.size() != 1 || sample.inputs.empty()) return {};
  const Program& whole = *sample.programs.front();
  const SignaturePtr input = whole.explain().input;
  std::vector<Candidate> candidates;
  for (Halves& texts : ways_to_split(map.node->parameters.text("fn"), *input, *whole.output())) {
    throw_if_cancelled();
    if (candidates.size() == kMostSplits) break;
    if (!candidates.empty() && candidates.back().texts.place == texts.place) continue;
    if (auto candidate = traced(*map.node, whole, input, std::move(texts)))
      candidates.push_back(std::move(*candidate));
  }
  if (candidates.empty()) return {};

  Stopwatch stopwatch;
  Tally whole_tally;
  double elements = 0;
  double spent = 0;
  for (auto chunk = sample.inputs.begin(); chunk != sample.inputs.end() && spent < seconds; ++chunk) {
    run_timed(whole, {*chunk}, stopwatch, whole_tally);
    elements += static_cast<double>(chunk->size);
    spent = whole_tally.cost.total();
    for (Candidate& each : candidates) {
      const std::vector<Chunk> between = run_timed(*each.first, {*chunk}, stopwatch, each.first_tally);
      each.leaves_files_unread |= std::any_of(between.begin(), between.end(), has_deferred_bytes);
      run_timed(*each.second, between, stopwatch, each.second_tally);
      spent += each.first_tally.cost.total() + each.second_tally.cost.total();
    }
  }

  // The sample timed the whole on more elements than these.
  const double scale = map.each.total() / std::max(whole_tally.cost.total(), 1e-9);
  std::vector<MapSplit> splits;
  for (Candidate& each : candidates) {
    if (each.leaves_files_unread) continue;  // a cache would read them, and their size is not counted here
    MapSplit& split = splits.emplace_back(MapSplit{std::move(each.texts), map, map});
    split.first.node = nullptr;
    split.first.each = each.first_tally.cost * scale;
    split.first.working_bytes = split.first.bytes = each.first_tally.bytes / elements;
    split.first.fixed_bytes = split.first.deferred_bytes = 0;
    split.first.function = traits_of({each.first});
    split.second.each = each.second_tally.cost * scale;
    split.second.function = traits_of({each.second});
  }
  return splits;
}

}  // namespace headrace::advisor
