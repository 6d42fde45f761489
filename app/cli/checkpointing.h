#pragma once

#include "app/cli/commands.h"
#include "plan/checkpoint.h"

namespace headrace::cli {

// Implements --resume and --checkpoint for one run.
class Checkpointing {
 public:
  // If the run must not start, it logs the reason and sets status().
  Checkpointing(const Arguments& arguments, CheckedPipeline& pipeline, const std::stop_token& stop);

  ExitStatus status() const { return status_; }
  const RunOptions& run_options() const { return options_; }
  int64_t elements_before() const { return options_.resume ? options_.resume->in_all : 0; }

  void save(const Run& run);

 private:
  void resume(const Arguments& arguments, const CheckedPipeline& pipeline);

  std::string path_;
  RunOptions options_;
  Checkpoint checkpoint_;
  ExitStatus status_ = kDone;
};

}  // namespace headrace::cli
