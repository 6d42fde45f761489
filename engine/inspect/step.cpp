#include "inspect/step.h"

#include "plan/plan.h"
#include "plan/run.h"

namespace headrace::inspect {

Step step_of(CheckedPipeline pipeline, int64_t step, std::optional<uint64_t> seed,
             const std::stop_token& stop) {
  const std::string id = pass_over_consumer(pipeline).id;
  // A job may run for more epochs than the file's consumer does, and each epoch has at least one step.
  Run run(std::move(pipeline), {.epochs = step + 1,
                                .limit = 1,
                                .seed = seed,
                                .trace = false,
                                .first_step = step,
                                .names_samples = true});
  Step found;
  const RunOutcome outcome = run.execute(
      [&](const Chunk& element) {
        found = {element, run.progress().epoch};
      },
      stop);
  if (outcome.status == RunOutcome::Status::Stopped) throw Cancelled();
  if (outcome.status == RunOutcome::Status::Failed) throw Error(outcome.problem);
  if (found.element.empty()) fail("{} gives nothing.", id);
  return found;
}

}  // namespace headrace::inspect
