#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "export/shard_job.h"

namespace headrace::cli {

ExitStatus write_command(Arguments arguments, const ShardOptions& options, const std::stop_token& stop) {
  arguments.check.takes_steps = false;
  LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  std::optional<ShardJob> job;
  try {
    job.emplace(std::move(file.pipeline), options, arguments.run, stop);
  } catch (const Error& error) {
    log_line(file.describe(error.problem));
    return status_for(error.problem);
  }
  const RunOutcome outcome = showing_progress(*job->profile(), [&] { return job->execute(stop); });
  const ExitStatus status = conclude(file, job->profile()->report(), outcome);
  status == kDone ? write_output(job->summary() + '\n') : log_line(job->summary());
  return status;
}

}  // namespace headrace::cli
