#include "app/cli/checkpointing.h"

#include <csignal>

#include "app/cli/console.h"
#include "io/file.h"
#include "runtime/scheduling/control.h"

namespace headrace::cli {
namespace {

constexpr int64_t kMaxCheckpointBytes = 64 << 20;

}  // namespace

Checkpointing::Checkpointing(const Arguments& arguments, const CheckedPipeline& pipeline,
                             const std::stop_token& stop)
    : path_(arguments.checkpoint), options_(arguments.run) {
  if (path_.empty() && arguments.resume.empty()) return;
  if (!path_.empty())
    std::signal(SIGPIPE, SIG_IGN);  // a closed pipe then fails the run, which can still be saved
  StopControl control(stop);
  const WorkScope scope({&control});
  checkpoint_ = make_checkpoint(pipeline, options_.seed.value_or(pipeline.seed));
  options_.resume.emplace();
  if (arguments.resume.empty()) return;
  // This lets one command line serve both a job's first start and its restarts.
  if (arguments.resume == path_ && !std::filesystem::exists(path_)) {
    log_line(fmt::format("{} does not exist yet, so this run starts from the beginning.", path_));
    return;
  }
  try {
    resume(arguments, pipeline);
  } catch (const Error& error) {
    log_line(fmt::format("headrace: cannot resume from {}: {}", arguments.resume, error.problem.message));
    status_ = error.problem.kind == ProblemKind::Data ? kFailed : kInvalid;
  }
}

void Checkpointing::resume(const Arguments& arguments, const CheckedPipeline& pipeline) {
  options_.resume = progress_to_resume(
      parse_checkpoint(read_file_up_to(arguments.resume, kMaxCheckpointBytes).view()), checkpoint_, pipeline,
      arguments.ignore_file_times ? FileTimes::Ignore : FileTimes::Compare,
      arguments.resumes_other_ranks ? OtherRanks::Resume : OtherRanks::Refuse);
  if (const std::string node = inexact_node(pipeline); !node.empty())
    log_line(
        fmt::format("warning: {} is not deterministic, so some elements may be repeated or left out.", node));
}

void Checkpointing::save(const Run& run) {
  if (path_.empty()) return;
  checkpoint_.progress = run.progress();
  write_file_atomically(path_, to_json(checkpoint_));
}

}  // namespace headrace::cli
