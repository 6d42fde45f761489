#include "app/cli/loaded_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "core/text.h"
#include "io/location.h"
#include "nodes/catalogue.h"
#include "nodes/source_files.h"
#include "pipeline/fingerprint.h"
#include "runtime/control.h"

namespace headrace::cli {
namespace {

void add_problem(LoadedFile& file, Problem problem) {
  if (problem.kind == ProblemKind::Design) file.status = kInvalid;
  if (problem.kind == ProblemKind::Data && file.status == kDone) file.status = kFailed;
  file.problems.push_back(std::move(problem));
}

void check_remote_files(LoadedFile& file, const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control});
  for (const NodeSetup* node : upstream_of(*file.pipeline.find(file.pipeline.output)->setup)) {
    try {
      confirm_remote_files(*node);
    } catch (Error& error) {
      error.problem.node = node->id;
      error.problem.kind = ProblemKind::Data;
      add_problem(file, error.problem);
    }
  }
}

LoadedFile checked_file(const Arguments& arguments, const std::stop_token& stop) {
  LoadedFile file{.overrides = arguments.check.overrides};
  try {
    file.document = Document::load(arguments.file);
  } catch (Error& error) {
    file.document.set_path(arguments.file);
    error.problem.kind = ProblemKind::Design;
    add_problem(file, error.problem);
    return file;
  }
  CheckOptions options = arguments.check;
  options.log = log_line;
  options.network = true;
  file.pipeline = check_document(file.document, builtin_catalogue(), options, stop);
  for (const Problem& problem : file.pipeline.problems) add_problem(file, problem);
  return file;
}

void log_problems(const LoadedFile& file) {
  for (const Problem& problem : file.problems) {
    const bool names_the_file =
        file.pipeline.problems.empty() && problem.node.empty() &&
        problem.message.find(file.document.path().string() + ':') != std::string::npos;
    log_line(names_the_file ? "headrace: " + problem.message : file.describe(problem));
  }
}

std::string problems_json(const LoadedFile& file) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Problem& problem : file.problems) {
    const TextPosition place = file.document.locate(problem);
    list.push_back({{"code", code_of(problem)},
                    {"severity", problem.kind == ProblemKind::Warning ? "warning" : "error"},
                    {"node", problem.node.empty() ? Json() : Json(problem.node)},
                    {"message", without_credentials(problem.message)},
                    {"line", place.known() ? Json(place.line) : Json()},
                    {"column", place.known() ? Json(place.column) : Json()}});
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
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
  LoadedFile file = checked_file(arguments, stop);
  log_problems(file);
  return file;
}

std::string describe_signature(const NodeFacts& facts) {
  return facts.signature ? to_string(*facts.signature) : "(known once an item opens it)";
}

ExitStatus check_command(const Arguments& arguments, const std::stop_token& stop) {
  LoadedFile file = checked_file(arguments, stop);
  if (file.status == kDone) check_remote_files(file, stop);
  if (arguments.format == Format::Json) {
    write_output(problems_json(file));
    return file.status;
  }
  log_problems(file);
  if (file.status != kDone) return file.status;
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
