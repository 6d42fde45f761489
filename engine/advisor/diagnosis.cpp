#include "advisor/diagnosis.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "model/timing.h"

namespace headrace::advisor {
namespace {

constexpr double kNegligibleShare = 0.05;
constexpr double kFullShareOfCores = 0.85;

// As in a run's own verdict, the wait for each epoch's first element is set aside.
bool keeps_up(const Timing& timing, double stepping) {
  const double waiting = timing.seconds - stepping;
  return stepping > 3 * waiting && waiting - timing.start_up_seconds < kNegligibleShare * timing.seconds;
}

int limiting_stage(const CostGraph& graph, const Timing& timing) {
  int limit = graph.output;
  double most_saved = -1;
  for (const int place : graph.order()) {
    CostGraph faster = graph;
    Stage& stage = faster.stages[place];
    stage.each = stage.each * 0.75;
    stage.opening = stage.opening * 0.75;
    // Of two equally slow stages that overlap, neither saves anything alone. The busier is named.
    const double saved =
        timing.seconds - predict_timing(faster).seconds + 1e-4 * timing.stages[place].own.total();
    if (saved > most_saved) {
      most_saved = saved;
      limit = place;
    }
  }
  return limit;
}

std::string describe_limit(const CostGraph& graph, const Timing& timing, int place, bool cores_full) {
  const Stage& stage = graph.stages[place];
  const Workload& workload = timing.stages[place];
  const bool waits = workload.own.wait > workload.own.cpu;
  const Cost opening = stage.opening * workload.passes;
  const std::string work =
      opening.total() > workload.own.total() / 2
          ? fmt::format("it takes {} to open", format_seconds(stage.opening.total()))
          : fmt::format("it {} for {} an element", waits ? "waits" : "computes",
                        format_seconds(stage.role() == NodeRole::Cache
                                           ? workload.own.total() / std::max(workload.elements, 1.0)
                                           : stage.each.total()));
  const double busy = workload.own.total() / timing.seconds;
  const std::string scheduler =
      cores_full && !waits
          ? fmt::format("and {} busy", graph.cores == 1 ? "the one core is" : "every core is")
      : busy > 1.2 ? fmt::format("about {:.0f} at a time", std::max(busy, 2.0))
                   : fmt::format("which fills {} of the run", format_percent(std::min(busy, 1.0)));
  return fmt::format("{} limits this pipeline: {}, {}.", stage.id, work, scheduler);
}

}  // namespace

std::string shards_advice(const CostGraph& graph, const std::string& bottleneck) {
  constexpr double kSmallFileBytes = 1 << 20;
  constexpr double kOversizedPhotoBytes = 400 << 10;  // three times an ImageNet photo
  const auto limit = std::ranges::find(graph.stages, bottleneck, &Stage::id);
  if (limit == graph.stages.end()) return {};
  const std::vector<Output> outputs = outputs_of(graph);
  const int place =
      limit->inputs.empty() ? static_cast<int>(limit - graph.stages.begin()) : limit->inputs.front();
  const double file_bytes = outputs[place].loaded_bytes - outputs[place].bytes;
  if (limit->role() == NodeRole::Map && limit->function.decodes_images &&
      outputs[place].loaded_bytes > std::max(kOversizedPhotoBytes, limit->bytes / 2))
    return fmt::format(
        "The photos, at {} each, are much larger than what {} makes of them. Shrink them once with a map "
        "that calls "
        "encode_jpeg(resize(decode_image(image), 256)), and save them with `headrace write`.",
        format_bytes(whole_bytes(outputs[place].loaded_bytes)), bottleneck);
  if (file_bytes <= 0 || file_bytes > kSmallFileBytes || limit->each.wait <= limit->each.cpu ||
      limit->function.sleeps)
    return {};
  return fmt::format(
      "{} waits for a file of only {} for each element. Put the files into shards once, with `headrace write "
      "--node {} "
      "--to webdataset`.",
      bottleneck, format_bytes(whole_bytes(file_bytes)), graph.stages[place].id);
}

Diagnosis diagnose(const CostGraph& graph) {
  const Timing timing = predict_timing(graph);
  const double stepping = timing.elements * graph.step_seconds;
  if (keeps_up(timing, stepping)) {
    return {
        graph.consumer,
        fmt::format("The consumer, {}, is the limit: the input keeps up, and it waits only {} of the time.",
                    graph.consumer, format_percent(std::max(0.0, 1 - stepping / timing.seconds)))};
  }
  const bool cores_full = timing.cpu_seconds > kFullShareOfCores * graph.cores * timing.seconds;
  const int place = limiting_stage(graph, timing);
  Diagnosis diagnosis{graph.stages[place].id, describe_limit(graph, timing, place, cores_full)};
  const std::string computing = format_seconds(timing.settled_cpu_seconds);
  if (graph.step_seconds > 0 && timing.settled_cpu_seconds > graph.cores * graph.step_seconds) {
    diagnosis.cores_to_keep_up = std::llround(std::ceil(timing.settled_cpu_seconds / graph.step_seconds));
    diagnosis.about_cores =
        fmt::format("Each step needs {} of computing, so {} would keep up with {}; this run has {}.",
                    computing, count_of(*diagnosis.cores_to_keep_up, "core"), graph.consumer, graph.cores);
  } else if (cores_full && graph.step_seconds == 0) {
    diagnosis.about_cores = fmt::format(
        "Each step needs {} of computing. Give a consumer your model's step_ms to learn how many cores "
        "would keep up.",
        computing);
  }
  return diagnosis;
}

}  // namespace headrace::advisor
