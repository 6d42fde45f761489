#pragma once

#include "export/shard_folder.h"
#include "plan/checkpoint.h"
#include "plan/run.h"

namespace headrace {

// Writes one epoch of a pipeline as shards, or finishes a job that was stopped.
class ShardJob {
 public:
  // The pipeline must be runnable, and checked without `takes_steps`. Throws Error if it never ends or the
  // folder is another job's, and Cancelled.
  ShardJob(CheckedPipeline pipeline, const ShardOptions& shards, RunOptions options,
           const std::stop_token& stop);

  std::shared_ptr<const Profile> profile() const { return run_->profile(); }
  // Call it once.
  RunOutcome execute(const std::stop_token& stop);
  // What the folder holds, or what is left to do, in a sentence.
  std::string summary() const;

 private:
  void save_checkpoint() const;

  std::string folder_name_;
  std::optional<ShardFolder> folder_;
  Checkpoint checkpoint_;
  std::optional<Run> run_;
};

}  // namespace headrace
