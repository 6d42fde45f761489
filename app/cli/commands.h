#pragma once

#include <stop_token>
#include <string>

#include "export/shard_folder.h"
#include "plan/run.h"

namespace headrace::cli {

enum ExitStatus { kDone = 0, kFailed = 1, kInvalid = 2, kInterrupted = 130 };

enum class Format { Text, Json, Dot, Cuda, Schema, Markdown, Functions };

struct Arguments {
  std::string file;
  CheckOptions check;
  RunOptions run;
  std::string report;
  std::string trace;
  std::string save;
  std::string statistics;
  std::string checkpoint;
  std::string resume;
  bool ignore_file_times = false;
  bool watch = false;
  bool digest = false;
  bool resumes_other_ranks = true;
  Format format = Format::Text;
  std::string node_type;
  std::string apply;
  bool allow_changes = false;
  std::optional<double> advice_seconds;
};

ExitStatus write_command(Arguments arguments, const ShardOptions& options, const std::stop_token& stop);
ExitStatus inspect_command(Arguments arguments, const std::string& against, const std::string& label,
                           const std::stop_token& stop);
ExitStatus run_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus print_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus stats_command(Arguments arguments, const std::stop_token& stop);
ExitStatus check_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus explain_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus cache_command(const Arguments& arguments, bool clear);
ExitStatus explain_cuda_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus advise_command(const Arguments& arguments, const std::stop_token& stop);
ExitStatus export_command(const Arguments& arguments, const std::string& kind, const std::string& output,
                          const std::stop_token& stop);
ExitStatus nodes_command(const Arguments& arguments);

}  // namespace headrace::cli
