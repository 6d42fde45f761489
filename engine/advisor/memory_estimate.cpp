#include "advisor/memory_estimate.h"

#include <algorithm>
#include <cmath>

#include "advisor/sampling/graph_builder.h"
#include "model/memory_model.h"
#include "runtime/scheduling/control.h"

namespace headrace {

MemoryEstimate estimate_memory(const CheckedPipeline& pipeline, const RunOptions& run,
                               const std::stop_token& stop) {
  using namespace advisor;
  constexpr double kSampleSeconds = 0.4;
  StopControl control(stop);
  const WorkScope scope({&control, {}});
  const Plan plan = make_plan(pipeline);
  const Sample sample =
      take_sample(plan, {.seconds = kSampleSeconds, .seed = run.seed.value_or(pipeline.seed)}, stop);
  auto [graph, guesses] = build_graph(pipeline, plan, sample, run);
  const std::vector<Output> outputs = outputs_of(graph);
  const Footprint footprint = predict_footprint(graph, outputs, predict_timing(graph, outputs));

  MemoryEstimate estimate{.peak_bytes = whole_bytes(footprint.total),
                          .budget = whole_bytes(graph.memory_budget),
                          .fits = footprint.unthrottled <= graph.memory_budget,
                          .notes = std::move(guesses)};
  for (size_t place = 0; place < graph.stages.size(); ++place)
    estimate.nodes.push_back(
        {graph.stages[place].id, whole_bytes(outputs[place].bytes), whole_bytes(footprint.stages[place])});
  if (sample.failure)
    estimate.notes.push_back(fmt::format("The sample stopped at an error in {}: {}", sample.failure->node,
                                         sample.failure->message));
  return estimate;
}

}  // namespace headrace
