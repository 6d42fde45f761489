#include "advisor/memory_estimate.h"

#include <algorithm>
#include <cmath>

#include "advisor/memory_model.h"
#include "advisor/sketching.h"
#include "runtime/control.h"

namespace headrace {

int64_t advisor::whole_bytes(double bytes) { return std::llround(std::min(0x1p62, bytes)); }

MemoryEstimate estimate_memory(const CheckedPipeline& pipeline, const RunOptions& run,
                               const std::stop_token& stop) {
  using namespace advisor;
  constexpr double kSampleSeconds = 0.4;
  StopControl control(stop);
  const WorkScope scope({&control, {}});
  const Plan plan = make_plan(pipeline);
  const Sample sample =
      take_sample(plan, {.seconds = kSampleSeconds, .seed = run.seed.value_or(pipeline.seed)}, stop);
  auto [sketch, guesses] = make_sketch(pipeline, plan, sample, run);
  const std::vector<Output> outputs = outputs_of(sketch);
  const Footprint footprint = predict_footprint(sketch, outputs, predict_timing(sketch, outputs));

  MemoryEstimate estimate{.peak_bytes = whole_bytes(footprint.total),
                          .budget = whole_bytes(sketch.memory_budget),
                          .fits = footprint.unthrottled <= sketch.memory_budget,
                          .notes = std::move(guesses)};
  for (size_t place = 0; place < sketch.stages.size(); ++place)
    estimate.nodes.push_back(
        {sketch.stages[place].id, whole_bytes(outputs[place].bytes), whole_bytes(footprint.stages[place])});
  if (sample.failure)
    estimate.notes.push_back(fmt::format("The sample stopped at an error in {}: {}", sample.failure->node,
                                         sample.failure->message));
  return estimate;
}

}  // namespace headrace
