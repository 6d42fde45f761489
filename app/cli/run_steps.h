#pragma once

#include "app/cli/loaded_file.h"

// What the commands that run a pipeline have in common.
namespace headrace::cli {

void show_progress_until(const std::stop_token& stop, const Profile& profile);

// In these two, the path "-" is standard output.
void check_writable(const std::string& path, const std::string& pipeline_file);
void write_to(const std::string& path, const std::string& text);

// Says what was skipped, and why the run ended if it ended early.
ExitStatus conclude(const LoadedFile& file, const Report& report, const RunOutcome& outcome);

}  // namespace headrace::cli
