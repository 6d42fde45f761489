#include "app/cli/loaded_file.h"

#include <algorithm>

#include "app/cli/console.h"
#include "core/text.h"
#include "nodes/catalogue.h"
#include "nodes/source_files.h"
#include "pipeline/fingerprint.h"
#include "runtime/control.h"

namespace headrace::cli {
namespace {

bool remote_files_exist(const LoadedFile& file, const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control});
  bool all = true;
  for (const NodeSetup* node : upstream_of(*file.pipeline.find(file.pipeline.output)->setup)) {
    try {
      confirm_remote_files(*node);
    } catch (Error& error) {
      error.problem.node = node->id;
      log_line(file.describe(error.problem));
      all = false;
    }
  }
  return all;
}

}  // namespace

std::string LoadedFile::describe(Problem problem) const {
  const std::string name = problem.node + '.' + problem.parameter;
  if (std::any_of(overrides.begin(), overrides.end(),
                  [&](const Override& given) { return given.name == name; })) {
    problem.message += fmt::format(" (from --set {})", name);
    problem.parameter.clear();
    problem.in_file = {};
  }
  if (needs_python(problem)) problem.message += " If you trust the file, add --allow-python.";
  return document.describe(problem);
}

LoadedFile load_file(const Arguments& arguments, const std::stop_token& stop) {
  LoadedFile file{.overrides = arguments.check.overrides};
  try {
    file.document = Document::load(arguments.file);
  } catch (const Error& error) {
    file.document.set_path(arguments.file);
    const bool names_the_file = error.problem.message.find(arguments.file + ':') != std::string::npos;
    log_line(names_the_file ? "headrace: " + error.problem.message : file.document.describe(error.problem));
    file.status = kInvalid;
    return file;
  }
  CheckOptions options = arguments.check;
  options.log = log_line;
  options.network = true;
  file.pipeline = check_document(file.document, builtin_catalogue(), options, stop);
  for (const Problem& problem : file.pipeline.problems) {
    log_line(file.describe(problem));
    if (problem.kind == ProblemKind::Design) file.status = kInvalid;
    if (problem.kind == ProblemKind::Data && file.status == kDone) file.status = kFailed;
  }
  return file;
}

std::string describe_signature(const NodeFacts& facts) {
  return facts.signature ? to_string(*facts.signature) : "(known once an item opens it)";
}

ExitStatus check_command(const Arguments& arguments, const std::stop_token& stop) {
  const LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  if (!remote_files_exist(file, stop)) return kFailed;
  std::vector<std::vector<std::string>> rows{{"node", "type", "elements", "signature"}};
  for (const CheckedNode& node : file.pipeline.nodes) {
    const auto count = node.facts.count;
    rows.push_back({node.id, node.descriptor->type,
                    !count              ? "?"
                    : count == kEndless ? "endless"
                                        : format_count(*count),
                    node.setup ? describe_signature(node.facts) : "(its data is missing)"});
  }
  write_output(format_table(rows, 4));
  return kDone;
}

}  // namespace headrace::cli
