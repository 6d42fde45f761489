#include "pipeline/file_variables.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/shell_text.h"
#include "core/work.h"
#include "io/location.h"
#include "pipeline/overrides.h"
#include "pipeline/variables.h"

namespace headrace {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr size_t kNowhere = std::string_view::npos;

bool is_in_name(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool function_mentions(std::string_view source, const Names& names) {
  for (bool starts_line = true; !source.empty();) {
    const size_t length = std::find_if_not(source.begin(), source.end(), is_in_name) - source.begin();
    if (names.contains(source.substr(0, length))) return true;
    const char first = source.front();
    // Later in a line, a # may be within a text.
    const size_t next = first == '#' && starts_line ? source.find('\n') : std::max<size_t>(length, 1);
    starts_line = first == '\n' || (starts_line && first == ' ');
    source.remove_prefix(std::min(next, source.size()));
  }
  return false;
}

bool refers_to(const Value& value, const Names& names) {
  const std::string_view text = value.text;
  for (size_t at = text.find("${"); at != kNowhere; at = text.find("${", at)) {
    at += 2;
    if (names.contains(text.substr(at, text.find_first_of(".}", at) - at))) return true;
  }
  return std::ranges::any_of(value.items, [&](const Value& item) { return refers_to(item, names); }) ||
         std::ranges::any_of(value.entries,
                             [&](const Value::Entry& entry) { return refers_to(entry.value, names); });
}

std::span<const Value::Entry> section(const Document& document, const char* name) {
  const Value* found = document.root().find(name);
  return found != nullptr ? found->entries : std::span<const Value::Entry>();
}

// The nodes as they are written, since those that use a missing file do not pass the check.
class Wiring {
 public:
  explicit Wiring(const Document& document) {
    for (const Value::Entry& node : section(document, "nodes")) {
      std::vector<std::string>& inputs = inputs_[node.key];
      for (const Value::Entry& port : node.value.entries) {
        if (port.key != "input" && port.key != "inputs" && port.key != "each") continue;
        inputs.push_back(port.value.text);
        for (const Value& item : port.value.items) inputs.push_back(item.text);
      }
    }
  }

  // Those upstream of `last`, and itself. With no name, all of them.
  Names leading_to(const std::string& last) const {
    Names found;
    if (last.empty()) {
      for (const auto& [id, inputs] : inputs_) found.insert(id);
      return found;
    }
    for (std::vector<std::string> pending{last}; !pending.empty();) {
      const auto node = inputs_.find(pending.back());
      pending.pop_back();
      if (node != inputs_.end() && found.insert(node->first).second)
        pending.insert(pending.end(), node->second.begin(), node->second.end());
    }
    return found;
  }

 private:
  std::map<std::string, std::vector<std::string>> inputs_;
};

// A variable that is read from a file, and all that depends on it.
class FileVariable {
 public:
  FileVariable(const Value::Entry& variable, std::string path, const Document& document)
      : path_(std::move(path)), name_(variable.key), names_{variable.key} {
    for (const Value::Entry& other : section(document, "variables")) {
      if (refers_to(other.value, names_)) names_.insert(other.key);
    }
    for (const Value::Entry& node : section(document, "nodes")) {
      for (const auto& [name, value, where] : node.value.entries) {
        if (name == "note" ||
            !(name == "fn" ? function_mentions(value.text, names_) : refers_to(value, names_)))
          continue;
        users_.insert(node.key);
        uses_.emplace(node.key, name);
      }
    }
  }

  std::optional<FileUse> use_before(const std::string& output, const Document& document) const {
    const Wiring wiring(document);
    const Names needed = wiring.leading_to(output);
    std::optional<FileUse> use;
    for (const std::string& user : users_) {
      throw_if_cancelled();
      const auto is_earlier_user = [&](const std::string& id) { return id != user && users_.contains(id); };
      if (!needed.contains(user) || std::ranges::any_of(wiring.leading_to(user), is_earlier_user)) continue;
      const Value* port = document.parameter(user, "input");
      const std::string input = port != nullptr ? port->text : "";
      if (!use) use = FileUse{path_, user, input};
      if (use->input != input) use->input.clear();
    }
    return use;
  }

  bool is_about_its_file(const Problem& problem) const { return problem.variable == name_; }
  bool is_about_a_use(const Problem& problem) const {
    return problem.node.empty() ? problem.variable != name_ && names_.contains(problem.variable)
                                : uses_.contains({problem.node, problem.parameter});
  }

 private:
  std::string path_;
  std::string name_;
  Names names_;  // its own, and those of the variables that use it
  Names users_;
  std::set<std::pair<std::string, std::string>> uses_;  // nodes and their parameters
};

std::vector<FileVariable> file_variables(const Document& document, const CheckOptions& options) {
  std::vector<FileVariable> found;
  Variables others;
  for (const Value::Entry& entry : section(document, "variables")) {
    Value value = entry.value;
    bool from_command_line = false;
    for (const Override& change : options.overrides) {
      if (change.name != entry.key) continue;
      value = parse_override(change.value);
      from_command_line = true;
    }
    try {
      if (const Value* file = value.find("file"); file != nullptr && value.entries.size() == 1) {
        const std::string name = others.substitute_paths(*file, from_command_line).value.text;
        found.emplace_back(entry, resolve_path(document.directory(), name), document);
      } else {
        others.define(entry.key, value, from_command_line, document.directory());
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
