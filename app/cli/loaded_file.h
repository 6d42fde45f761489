#pragma once

#include "app/cli/commands.h"
#include "pipeline/loaded_pipeline.h"
#include "plan/run.h"

namespace headrace::cli {

// The pipeline file that a command names.
struct LoadedFile : LoadedPipeline {
  LoadedFile(const std::string& path, const CheckOptions& check);
  void log_problems() const;

  ExitStatus status = kDone;  // anything else means that it cannot run
};

// Reads and checks the file, and shows its problems.
LoadedFile load_file(const Arguments& arguments, const std::stop_token& stop);

inline ExitStatus status_for(const Problem& error) {
  return error.kind == ProblemKind::Design ? kInvalid : kFailed;
}

// The signature as text, or a note that only a run can tell.
std::string describe_signature(const NodeFacts& facts);

// What the commands that run a pipeline have in common.

RunOutcome showing_progress(const Profile& profile, const std::function<RunOutcome()>& execute);

// In these two, the path "-" is standard output.
void check_writable(const std::string& path, const std::string& pipeline_file);
void write_to(const std::string& path, const std::string& text);

// Says what was skipped, and why the run ended if it ended early.
ExitStatus conclude(const LoadedFile& file, const Report& report, const RunOutcome& outcome);

}  // namespace headrace::cli
