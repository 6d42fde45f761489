#include "pipeline/file_variables.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "core/work.h"
#include "io/location.h"
#include "pipeline/document/references.h"
#include "pipeline/document/variables.h"
#include "pipeline/edits.h"
#include "pipeline/overrides.h"
#include "pipeline/variable_uses.h"

namespace headrace {
namespace {

using Names = std::set<std::string>;

// A variable that is read from a file, and all that depends on it.
class FileVariable {
 public:
  FileVariable(std::string name, std::string path, const Document& document)
      : path_(std::move(path)),
        name_(std::move(name)),
        uses_(uses_of(document, name_, Uses::AlsoThroughVariables)) {
    for (const VariableUse& use : uses_) {
      if (!use.node.empty()) users_.insert(use.node);
    }
  }

  std::optional<FileUse> use_before(const std::string& output, const Document& document) const {
    // The wires come from the document, since the nodes that use a missing file do not pass the check.
    const Wiring wiring(wires_of(document, Catalogue({})));
    const Names needed = output.empty() ? users_ : wiring.upstream_of(output);
    std::optional<FileUse> use;
    for (const std::string& user : users_) {
      throw_if_cancelled();
      const auto is_earlier_user = [&](const std::string& id) { return id != user && users_.contains(id); };
      if (!needed.contains(user) || std::ranges::any_of(wiring.upstream_of(user), is_earlier_user)) continue;
      const Value* port = document.parameter(user, "input");
      const std::string input = port != nullptr ? port->text : "";
      if (!use) use = FileUse{path_, user, input};
      if (use->input != input) use->input.clear();
    }
    return use;
  }

  bool is_about_its_file(const Problem& problem) const { return problem.variable == name_; }
  bool is_about_a_use(const Problem& problem) const {
    const VariableUse use{problem.node, problem.node.empty() ? problem.variable : problem.parameter};
    return !is_about_its_file(problem) && std::ranges::count(uses_, use) > 0;
  }

 private:
  std::string path_;
  std::string name_;
  std::vector<VariableUse> uses_;
  Names users_;  // the nodes among them
};

std::vector<FileVariable> file_variables(const Document& document, const CheckOptions& options) {
  std::vector<FileVariable> found;
  Variables others;
  for (const std::string& variable : variable_names(document)) {
    Value value = *find_variable(document, variable);
    bool from_command_line = false;
    for (const Override& change : options.overrides) {
      if (change.name != variable) continue;
      value = parse_override(change.value);
      from_command_line = true;
    }
    try {
      if (const Value* file = file_of(&value)) {
        const std::string name = others.substitute_paths(*file, from_command_line).value.text;
        found.emplace_back(variable, resolve_path(document.directory(), name), document);
      } else {
        others.define(variable, value, from_command_line, document.directory());
      }
    } catch (const Error&) {
      continue;  // the check reports it
    }
  }
  return found;
}

std::string output_of(const Document& document, const CheckOptions& options) {
  const Value* written = document.root().find("output");
  return options.output.empty() && written != nullptr ? written->text : options.output;
}

std::string how_to_make(const FileUse& use, const Document& document, const CheckOptions& options) {
  std::string command = document.path().empty() ? "FILE" : shell_quoted(document.path().string());
  for (const auto& [name, value] : options.overrides)
    command += fmt::format(" --set {}={}", shell_quoted(name), shell_quoted(without_credentials(value)));
  return fmt::format(" If it is to hold statistics, make it with: headrace stats {} --node {} -o {}", command,
                     shell_quoted(use.input), shell_quoted(use.path));
}

}  // namespace

void review_file_variables(const Document& document, const CheckOptions& options, CheckedPipeline& pipeline) {
  if (pipeline.runnable()) return;
  std::vector<Problem>& problems = pipeline.problems;
  for (const FileVariable& variable : file_variables(document, options)) {
    const auto about_file = [&](const Problem& problem) { return variable.is_about_its_file(problem); };
    const auto about_use = [&](const Problem& problem) { return variable.is_about_a_use(problem); };
    const std::optional<FileUse> use = variable.use_before(output_of(document, options), document);
    if (!use && !options.output.empty()) {
      std::erase_if(problems, about_file);
      std::erase_if(problems, about_use);
      continue;
    }
    const auto unread = std::ranges::find_if(problems, about_file);
    if (unread == problems.end()) continue;
    const CheckedNode* input = use ? pipeline.find(use->input) : nullptr;
    if (input != nullptr && !is_remote(use->path)) {
      unread->message += how_to_make(*use, document, options);
      if (!input->setup) unread->kind = ProblemKind::Data;  // it cannot be made until that is put right
    }
    std::erase_if(problems, about_use);
  }
}

std::vector<FileUse> files_behind_variables(const Document& document, const CheckOptions& options) {
  std::vector<FileUse> uses;
  for (const FileVariable& variable : file_variables(document, options)) {
    if (auto use = variable.use_before(output_of(document, options), document))
      uses.push_back(std::move(*use));
  }
  return uses;
}

}  // namespace headrace
