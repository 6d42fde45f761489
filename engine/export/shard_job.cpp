#include "export/shard_job.h"

#include "core/text.h"
#include "io/access_observer.h"
#include "io/file.h"
#include "plan/plan.h"
#include "runtime/scheduling/control.h"

namespace headrace {

ShardJob::ShardJob(CheckedPipeline pipeline, const ShardOptions& shards, RunOptions options,
                   const std::stop_token& stop)
    : folder_name_(shards.folder) {
  const NodeSetup& output = pass_over_consumer(pipeline);
  if (output.facts.count == kEndless)
    throw Error(Problem{.message = "its elements never end. Add a take, or write an earlier node.",
                        .node = output.id});
  StopControl control(stop);
  const WorkScope scope({&control, {}, network_guard(output.options->network)});
  try {
    folder_.emplace(shards, output.options->rank());
    const std::string inexact = inexact_node(pipeline);
    if (folder_->shards() > 0 && !folder_->is_finished() && !inexact.empty())
      fail("{} is not deterministic, so the job in {} cannot be finished. Remove the folder first.", inexact,
           shards.folder);
  } catch (Error& error) {
    error.problem.kind = ProblemKind::Data;
    throw;
  }
  checkpoint_ = make_checkpoint(pipeline, options.seed.value_or(pipeline.seed));
  options.trace = false;
  options.resume.emplace();
  // With no shard yet there is nothing to keep, so the pipeline may have been corrected since.
  if (folder_->shards() > 0) {
    try {
      options.resume = progress_to_resume(
          parse_checkpoint(read_file_up_to(folder_->checkpoint_path(), kMaxCheckpointBytes).view()),
          checkpoint_, pipeline, FileTimes::Compare, OtherRanks::Refuse);
    } catch (Error& error) {
      error.problem.message =
          fmt::format("{} holds another job's shards: {} Remove it, or write to another folder.",
                      shards.folder, error.problem.message);
      throw;
    }
  }
  run_.emplace(std::move(pipeline), options);
}

void ShardJob::save_checkpoint() const {
  write_file_atomically(folder_->checkpoint_path(), to_json(checkpoint_.at(run_->progress())));
}

RunOutcome ShardJob::execute(const std::stop_token& stop) {
  if (folder_->is_finished()) return {};
  save_checkpoint();
  // A checkpoint stands at the start of a chunk, which may be some elements before the end of a shard.
  int64_t written_already = folder_->elements() - run_->progress().in_all;
  const auto write = [&](const Chunk& chunk) {
    for (int64_t element = 0; element < chunk.size; ++element) {
      throw_if_cancelled();
      if (written_already-- <= 0 && folder_->add(chunk, element)) save_checkpoint();
    }
  };
  RunOutcome outcome = run_->execute(write, stop);
  if (outcome.status == RunOutcome::Status::Done) folder_->finish();
  return outcome;
}

std::string ShardJob::summary() const {
  if (folder_->is_finished())
    return fmt::format("{} has {} in {}.", folder_name_, count_of(folder_->elements(), "element"),
                       count_of(folder_->shards(), "shard"));
  return fmt::format("It has written {}. Writing to the same folder again finishes the job.",
                     count_of(folder_->shards(), "whole shard"));
}

}  // namespace headrace
