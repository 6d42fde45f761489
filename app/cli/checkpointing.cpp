#include "app/cli/checkpointing.h"

#include <algorithm>
#include <csignal>

#include "app/cli/console.h"
#include "io/file.h"
#include "plan/plan.h"
#include "runtime/scheduling/control.h"

namespace headrace::cli {

Checkpointing::Checkpointing(const Arguments& arguments, CheckedPipeline& pipeline,
                             const std::stop_token& stop)
    : path_(arguments.checkpoint), options_(arguments.run) {
  if (path_.empty() && arguments.resume.empty()) return;
  if (!path_.empty())
    std::signal(SIGPIPE, SIG_IGN);  // a closed pipe then fails the run, which can still be saved
  StopControl control(stop);
  const WorkScope scope({&control});
  const auto began = std::chrono::steady_clock::now();
  checkpoint_ = make_checkpoint(pipeline, options_.seed.value_or(pipeline.seed));
  options_.resume.emplace();
  // This lets one command line serve both a job's first start and its restarts.
  if (arguments.resume == path_ && !std::filesystem::exists(path_)) {
    log_line(fmt::format("{} does not exist yet, so this run starts from the beginning.", path_));
  } else if (!arguments.resume.empty()) {
    try {
      resume(arguments, pipeline);
    } catch (const Error& error) {
      log_line(fmt::format("headrace: cannot resume from {}: {}", arguments.resume, error.problem.message));
      status_ = error.problem.kind == ProblemKind::Data ? kFailed : kInvalid;
    }
  }
  // Looking at the files is part of the wait for the first element.
  std::ranges::find(pipeline.nodes, make_plan(pipeline).nodes.front()->id, &CheckedNode::id)->check_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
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
  write_file_atomically(path_, to_json(checkpoint_.at(run.progress())));
}

}  // namespace headrace::cli
