#include "pipeline/file_variables.h"

#include <algorithm>
#include <set>

#include "core/work.h"
#include "pipeline/fingerprint.h"

namespace headrace {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr size_t kNowhere = std::string_view::npos;

bool is_in_name(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool function_mentions(std::string_view source, const Names& names) {
  while (!source.empty()) {
    const size_t length = std::find_if_not(source.begin(), source.end(), is_in_name) - source.begin();
    if (names.contains(source.substr(0, length))) return true;
    const size_t next = source.front() == '#' ? source.find('\n') : std::max<size_t>(length, 1);
    source.remove_prefix(std::min(next, source.size()));
  }
  return false;
}

bool refers_to(const Value& value, const Names& names) {
  const std::string_view text = value.text;
  for (size_t at = 0; (at = text.find("${", at)) != kNowhere;) {
    at += 2;
    if (names.contains(text.substr(at, text.find_first_of(".}", at) - at))) return true;
  }
  return std::ranges::any_of(value.items, [&](const Value& item) { return refers_to(item, names); }) ||
         std::ranges::any_of(value.entries,
                             [&](const Value::Entry& entry) { return refers_to(entry.value, names); });
}

// A variable that is read from a file, and all that depends on it.
class FileVariable {
 public:
  FileVariable(const Value::Entry& variable, const Document& document) : names_{variable.key} {
    places_.push_back(variable.value.source.position);
    for (const Value::Entry& other : document.root().find("variables")->entries) {
      if (!refers_to(other.value, names_)) continue;
      names_.insert(other.key);
      places_.push_back(other.value.source.position);
    }
    for (const Value::Entry& node : document.root().find("nodes")->entries) {
      for (const Value::Entry& parameter : node.value.entries) {
        if (parameter.key == "fn" ? !function_mentions(parameter.value.text, names_)
                                  : !refers_to(parameter.value, names_))
          continue;
        uses_.emplace(node.key, parameter.key);
      }
    }
  }

  bool is_used_by(const std::string& node) const {
    const auto next = uses_.lower_bound({node, ""});
    return next != uses_.end() && next->first == node;
  }
  bool is_about_its_file(const Problem& problem) const {
    return problem.node.empty() && problem.in_file.known() && problem.in_file == places_.front();
  }
  bool is_about_a_use(const Problem& problem) const {
    return problem.node.empty() ? problem.in_file.known() &&
                                      std::count(places_.begin() + 1, places_.end(), problem.in_file) > 0
                                : uses_.contains({problem.node, problem.parameter});
  }

 private:
  Names names_;
  std::vector<TextPosition> places_;                    // of the variables, its own first
  std::set<std::pair<std::string, std::string>> uses_;  // nodes and their parameters
};

bool is_spared(const FileVariable& variable, const CheckedNode* output) {
  return output != nullptr && output->setup &&
         std::ranges::none_of(upstream_of(*output->setup),
                              [&](const NodeSetup* node) { return variable.is_used_by(node->id); });
}

std::string how_to_make(const Value& file, const FileVariable& variable, const Document& document,
                        const CheckedPipeline& pipeline) {
  for (const CheckedNode& node : pipeline.nodes) {
    const Value* input = variable.is_used_by(node.id) ? document.parameter(node.id, "input") : nullptr;
    if (input == nullptr) continue;
    return fmt::format(
        " If it is to hold statistics, make it with: headrace stats {} --node {} -o {}",
        document.path().empty() ? "FILE" : document.path().string(), input->text,
        file.text.find("${") == kNowhere ? (document.directory() / file.text).string() : "OUT");
  }
  return {};
}

}  // namespace

void review_file_variables(const Document& document, const CheckOptions& options, CheckedPipeline& pipeline) {
  const Value* variables = document.root().find("variables");
  if (pipeline.runnable() || pipeline.nodes.empty() || variables == nullptr) return;
  std::vector<Problem>& problems = pipeline.problems;
  for (const Value::Entry& entry : variables->entries) {
    const Value* file = entry.value.find("file");
    if (file == nullptr || entry.value.entries.size() != 1) continue;
    throw_if_cancelled();
    const FileVariable variable(entry, document);
    const auto about_file = [&](const Problem& problem) { return variable.is_about_its_file(problem); };
    const auto about_use = [&](const Problem& problem) { return variable.is_about_a_use(problem); };
    if (!options.output.empty() && is_spared(variable, pipeline.find(options.output))) {
      std::erase_if(problems, about_file);
      std::erase_if(problems, about_use);
    } else if (const auto unread = std::ranges::find_if(problems, about_file); unread != problems.end()) {
      unread->message += how_to_make(*file, variable, document, pipeline);
      std::erase_if(problems, about_use);
    }
  }
}

}  // namespace headrace
