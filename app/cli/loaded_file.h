#pragma once

#include "app/cli/commands.h"

namespace headrace::cli {

// A pipeline file, read and checked, with its problems already shown.
struct LoadedFile {
  Document document;
  CheckedPipeline pipeline;
  std::vector<Problem> problems;
  ExitStatus status = kDone;  // anything else means that it cannot run
  std::vector<Override> overrides;

  // As Document::describe, but a value from --set has no place in the file.
  std::string describe(Problem problem) const;
};

LoadedFile load_file(const Arguments& arguments, const std::stop_token& stop);

// "int64", or that only a run can tell.
std::string describe_signature(const NodeFacts& facts);

}  // namespace headrace::cli
