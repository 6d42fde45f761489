#include "pipeline/loaded_pipeline.h"

#include <algorithm>

#include "io/file.h"
#include "io/location.h"
#include "profile/report.h"

namespace headrace {

void log_to_stderr(std::string_view line) { fmt::print(stderr, "{}\n", without_credentials(line)); }

LoadedPipeline::LoadedPipeline(const std::string& path, LoadOptions options) : options_(std::move(options)) {
  options_.check.network = true;
  document.set_path(path);
  try {
    const Bytes text = options_.text ? Bytes(*options_.text) : read_file_up_to(path, kMaxYamlBytes);
    is_unreadable_ = false;
    document = Document::parse(std::string(text.view()), path);
  } catch (const Error& error) {
    pipeline.problems.push_back(error.problem);
    pipeline.problems.back().kind = ProblemKind::Design;
  }
}

void LoadedPipeline::check(const Catalogue& catalogue, const std::stop_token& stop) {
  if (pipeline.problems.empty())
    pipeline = check_document(checked_document(), catalogue, options_.check, stop);
}

Document LoadedPipeline::checked_document() const {
  Document anchored = document;
  if (options_.anchors_paths && !is_remote(document.path().native()))
    anchored.set_path(std::filesystem::absolute(document.path()));
  return anchored;
}

const Problem* LoadedPipeline::worst_error() const {
  const auto worst = std::ranges::min_element(pipeline.problems, {}, &Problem::kind);
  return worst != pipeline.problems.end() && worst->kind != ProblemKind::Warning ? &*worst : nullptr;
}

std::string LoadedPipeline::describe(Problem problem) const {
  if (is_unreadable_) return without_credentials(problem.message);  // which names the file
  const std::string name = problem.node + '.' + problem.parameter;
  if (std::ranges::count(options_.check.overrides, name, &Override::name) > 0) {
    problem.message += fmt::format(" (from --set {})", name);
    problem.parameter.clear();
    problem.in_file = {};
  }
  if (needs_python(problem)) problem.message += ' ' + options_.python_hint;
  const auto made = options_.places.find(problem.node);
  if (made == options_.places.end()) return document.describe(problem);
  const std::vector<std::string>& places = made->second;
  const size_t line = problem.in_parameter.line;
  if (code_of(problem) == "invalid-function" && problem.parameter == "fn" &&
      problem.message.find("python_map") == std::string::npos)
    problem.message += " To run it as Python, use python_map or python_filter.";
  return fmt::format("{}: {}: {}{}", places[line < places.size() ? line : 0], problem.node,
                     problem.kind == ProblemKind::Warning ? "warning: " : "",
                     without_credentials(problem.message));
}

std::vector<std::string> LoadedPipeline::describe_skipped(const Report& report) const {
  std::vector<std::string> lines;
  for (Problem problem : report.skipped) {
    problem.message = "skipped " + problem.message;
    lines.push_back(describe(std::move(problem)));
  }
  return lines;
}

}  // namespace headrace
