#include "cuda/device/dlpack_export.h"
#include "io/file.h"
#include "nodes/catalogue.h"
#include "plan/run.h"

using namespace headrace;

// Runs a pipeline, and gives `take` the first field of each element, for use on `stream`. Returns whether it
// ran to its end.
extern "C" bool headrace_feed(const char* path, intptr_t stream, void (*take)(DLManagedTensor*)) {
  const Document document = Document::parse(std::string(read_file(path).view()), path);
  CheckedPipeline pipeline = check_document(document, builtin_catalogue());
  for (const Problem& problem : pipeline.problems) fmt::print(stderr, "{}\n", document.describe(problem));
  if (!pipeline.runnable()) return false;

  Run run(std::move(pipeline), {.sink_takes_gpu_elements = true});
  const RunOutcome outcome = run.execute([&](const Chunk& chunk) {
    for (int64_t row = 0; row < chunk.size; ++row)
      take(cuda::export_dlpack(chunk.columns[0].row(row), stream));
  });
  if (outcome.status == RunOutcome::Status::Failed)
    fmt::print(stderr, "{}\n", document.describe(outcome.problem));
  return outcome.status == RunOutcome::Status::Done;
}
