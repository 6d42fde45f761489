#include "advisor/edits/opportunities.h"

#include <algorithm>

#include "model/timing.h"
#include "pipeline/running/dry_run.h"

namespace headrace::advisor {
namespace {

constexpr size_t kMostMapsSplit = 3;

// The node's own check knows whether there is a GPU, and whether it could run the function.
bool could_use_gpu(const NodeSetup& map) {
  try {
    NodeFacts facts = map.inputs.front()->facts;
    map.descriptor->describe(variant_of(map, {{"device", Value::scalar("cuda")}}), facts);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// How many files an interleave could read in place of this stage.
double count_files(const NodeSetup& node) {
  const auto pin_fields = node.descriptor->pin_fields;
  const bool can =
      pin_fields != nullptr && !node.parameters.need_item() && node.facts.signature && pin_fields(node);
  return can ? static_cast<double>(node.facts.source.record_files) : 0;
}

}  // namespace

Opportunities find_opportunities(const CostGraph& graph, const Sample& sample, const Document& document,
                                 double seconds) {
  Opportunities opportunities;
  std::error_code unknown;
  const auto space = std::filesystem::space(document.directory() / ".", unknown);
  opportunities.free_disk_bytes = unknown ? 0 : static_cast<double>(space.available);

  const Timing timing = predict_timing(graph);
  std::vector<int> places = graph.order();
  std::sort(places.begin(), places.end(),
            [&](int a, int b) { return timing.stages[a].own.total() > timing.stages[b].own.total(); });
  const auto has = [&](NodeRole role) {
    return std::any_of(graph.stages.begin(), graph.stages.end(),
                       [&](const Stage& stage) { return stage.role() == role; });
  };
  const bool splits_could_pay =
      graph.epochs > 1 || has(NodeRole::Repeat) || has(NodeRole::Shuffle) || has(NodeRole::Cache);
  for (const int place : places) {
    const Stage& stage = graph.stages[place];
    if (const double files = count_files(*stage.node); files > 1) opportunities.file_counts[place] = files;
    if (stage.role() != NodeRole::Map || stage.node->runs_python() || stage.node->parameters.need_item())
      continue;
    if (stage.function.decodes_images && could_use_gpu(*stage.node))
      opportunities.could_use_gpu.insert(place);
    if (splits_could_pay && stage.movable && opportunities.splits.size() < kMostMapsSplit)
      opportunities.splits[place] = find_splits(stage, sample.nodes.at(stage.node), seconds / kMostMapsSplit);
  }
  return opportunities;
}

}  // namespace headrace::advisor
