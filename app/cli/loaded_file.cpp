#include "app/cli/loaded_file.h"

#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "core/text.h"
#include "io/location.h"
#include "nodes/catalogue.h"
#include "nodes/common/file_list.h"
#include "pipeline/upstream.h"
#include "runtime/scheduling/control.h"

namespace headrace::cli {
namespace {

std::optional<std::string> text_if_piped(const std::string& path) {
  if (path != "-") return std::nullopt;
  std::string text;
  // One byte too many is enough for the parser to refuse it.
  for (int byte = 0; text.size() <= kMaxYamlBytes && (byte = std::getchar()) != EOF;)
    text += static_cast<char>(byte);
  return text;
}

void update_status(LoadedFile& file) {
  if (const Problem* worst = file.worst_error()) file.status = status_for(*worst);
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
      file.pipeline.problems.push_back(error.problem);
    }
  }
  update_status(file);
}

LoadedFile checked_file(const Arguments& arguments, const std::stop_token& stop) {
  CheckOptions options = arguments.check;
  options.log = log_line;
  LoadedFile file(arguments.file, options);
  file.check(builtin_catalogue(), stop);
  update_status(file);
  return file;
}

std::string problems_json(const LoadedFile& file) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Problem& problem : file.pipeline.problems) {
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

LoadedFile::LoadedFile(const std::string& path, const CheckOptions& check)
    : LoadedPipeline(path, {.check = check,
                            .python_hint = "If you trust the file, add --allow-python.",
                            .text = text_if_piped(path)}) {}

void LoadedFile::log_problems() const {
  for (const Problem& problem : pipeline.problems)
    log_line((is_unreadable() ? "headrace: " : "") + describe(problem));
}

LoadedFile load_file(const Arguments& arguments, const std::stop_token& stop) {
  LoadedFile file = checked_file(arguments, stop);
  file.log_problems();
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
  file.log_problems();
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
