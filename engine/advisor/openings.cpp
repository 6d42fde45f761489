#include "advisor/openings.h"

#include <algorithm>

#include "advisor/sketching.h"
#include "advisor/timing.h"

namespace headrace::advisor {
namespace {

constexpr size_t kMostMapsSplit = 3;

// The node's own check knows whether there is a GPU, and whether it could run the function.
bool could_use_gpu(const NodeSetup& map) {
  try {
    NodeFacts facts = map.inputs.front()->facts;
    map.descriptor->describe(variant_of(map, {{"device", "cuda"}}), facts);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Arrays are left alone: a shuffle over them holds only positions, which it could not after an interleave.
double count_files(const Stage& source) {
  const NodeSetup& node = *source.node;
  if (!reads_records(node) || node.parameters.need_item() || !node.facts.signature) return 0;
  // Naming its columns would let through the samples that it now skips for having others.
  if (node.descriptor->type == "webdataset" && source.skips_errors && !node.parameters.has("columns"))
    return 0;
  return static_cast<double>(node.parameters.files("path").size());
}

}  // namespace

Openings find_openings(const Sketch& sketch, const Sample& sample, const Document& document, double seconds) {
  Openings openings;
  std::error_code unknown;
  const auto space = std::filesystem::space(document.directory() / ".", unknown);
  openings.free_disk_bytes = unknown ? 0 : static_cast<double>(space.available);

  const Timing timing = predict_timing(sketch);
  std::vector<int> places = sketch.order();
  std::sort(places.begin(), places.end(),
            [&](int a, int b) { return timing.stages[a].own.total() > timing.stages[b].own.total(); });
  const auto has = [&](Role role) {
    return std::any_of(sketch.stages.begin(), sketch.stages.end(),
                       [&](const Stage& stage) { return stage.role == role; });
  };
  const bool splits_could_pay =
      sketch.epochs > 1 || has(Role::Repeat) || has(Role::Shuffle) || has(Role::Cache);
  for (const int place : places) {
    const Stage& stage = sketch.stages[place];
    if (const double files = stage.role == Role::Source ? count_files(stage) : 0; files > 1)
      openings.file_counts[place] = files;
    if (stage.node->descriptor->type != "map" || stage.node->parameters.need_item()) continue;
    if (stage.function.decodes_images && could_use_gpu(*stage.node)) openings.could_use_gpu.insert(place);
    if (splits_could_pay && stage.movable && openings.splits.size() < kMostMapsSplit)
      openings.splits[place] = find_splits(stage, sample.nodes.at(stage.node), seconds / kMostMapsSplit);
  }
  return openings;
}

}  // namespace headrace::advisor
