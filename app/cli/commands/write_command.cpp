
#include "app/cli/checkpointing.h"
#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "app/cli/shard_folder.h"
#include "core/text.h"
#include "core/work.h"
#include "pipeline/upstream.h"

namespace headrace::cli {

ExitStatus write_command(Arguments arguments, const WriteOptions& options, const std::stop_token& stop) {
  arguments.resumes_other_ranks = false;
  arguments.check.takes_steps = false;
  arguments.run.trace = false;
  LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  const NodeSetup& output = pass_over_consumer(file.pipeline);
  if (output.facts.count == kEndless) {
    log_line(file.describe(
        {.message = "its elements never end. Add a take, or give an earlier --node.", .node = output.id}));
    return kInvalid;
  }
  ShardFolder folder(options, arguments.check.rank());
  // With no shard yet there is nothing to keep, so the pipeline may have been corrected since.
  arguments.checkpoint = folder.checkpoint_path();
  if (folder.shards() > 0) arguments.resume = arguments.checkpoint;
  const std::string inexact = inexact_node(file.pipeline);
  if (folder.shards() > 0 && !folder.is_finished() && !inexact.empty())
    fail("{} is not deterministic, so the job in {} cannot be finished. Remove the folder first.", inexact,
         options.folder);
  Checkpointing checkpointing(arguments, file.pipeline, stop);
  if (checkpointing.status() != kDone) {
    log_line(
        fmt::format("{} holds another job's shards. Remove it, or write to another folder.", options.folder));
    return checkpointing.status();
  }

  if (!folder.is_finished()) {
    Run run(std::move(file.pipeline), checkpointing.run_options());
    checkpointing.save(run);
    // A checkpoint stands at the start of a chunk, which may be some elements before the end of a shard.
    int64_t written_already = folder.elements() - checkpointing.elements_before();
    const auto write = [&](const Chunk& chunk) {
      for (int64_t element = 0; element < chunk.size; ++element) {
        throw_if_cancelled();
        if (written_already-- <= 0 && folder.add(chunk, element)) checkpointing.save(run);
      }
    };
    const RunOutcome outcome = execute_showing_progress(run, write, stop);
    if (const ExitStatus status = conclude(file, run.profile()->report(), outcome); status != kDone) {
      if (folder.shards() > 0)
        log_line(fmt::format("It has written {}. The same command finishes the job.",
                             count_of(folder.shards(), "whole shard")));
      return status;
    }
    folder.finish();
  }
  write_output(fmt::format("{} has {} in {}.\n", options.folder, count_of(folder.elements(), "element"),
                           count_of(folder.shards(), "shard")));
  return kDone;
}

}  // namespace headrace::cli
