#include "tests/support/trial.h"

#include <algorithm>
#include <mutex>

#include "core/data/digest.h"
#include "nodes/catalogue.h"

namespace headrace::testing {

Trial::Trial(const std::string& nodes, const TrialOptions& options) {
  const Document document = Document::parse("headrace: 1\nnodes:\n" + nodes, options.folder / "p.yaml");
  std::mutex mutex;
  const auto note = [&](std::string_view line) {
    const std::lock_guard lock(mutex);
    log.append(line) += '\n';
  };
  CheckedPipeline pipeline = check_document(
      document, builtin_catalogue(),
      {.optimize = options.optimize, .log = note, .allow_python = true, .python = "/usr/bin/python3"});
  for (const Problem& problem : pipeline.problems) {
    (problem.kind == ProblemKind::Warning ? log : error) += document.describe(problem) + '\n';
    if (problem.kind != ProblemKind::Warning) code = code_of(problem);
  }
  if (!pipeline.runnable()) return;

  Run run(std::move(pipeline), options.run);
  const RunOutcome outcome = run.execute([&](const Chunk& chunk) {
    for (int64_t row = 0; row < chunk.size; ++row) elements.push_back(chunk.slice(row, 1));
  });
  if (outcome.status == RunOutcome::Status::Failed) {
    error = document.describe(outcome.problem);
    code = code_of(outcome.problem);
  }
  progress = run.progress();
  profile = run.profile();
  report = profile->report();
}

Numbers Trial::numbers(std::string_view field) const {
  Numbers all;
  for (const Chunk& element : elements) {
    const Tensor tensor = element.columns.at(find_field(*element.signature, field)).row(0);
    visit_dtype(tensor.dtype(), [&](auto tag) {
      using T = typename decltype(tag)::type;
      if constexpr (std::is_arithmetic_v<T>)
        all.insert(all.end(), tensor.values<T>().begin(), tensor.values<T>().end());
    });
  }
  return all;
}

std::vector<std::string> Trial::texts(std::string_view field) const {
  std::vector<std::string> all;
  for (const Chunk& element : elements) {
    const Tensor tensor = element.columns.at(find_field(*element.signature, field)).row(0);
    for (const BytesView& value : tensor.values<BytesView>()) all.emplace_back(value.view());
  }
  return all;
}

std::vector<std::string> Trial::digests() const {
  std::vector<std::string> all;
  all.reserve(elements.size());
  for (const Chunk& element : elements) all.push_back(digest(element, 0));
  return all;
}

const NodeReport& Trial::node(std::string_view id) const {
  const auto found = std::find_if(report.nodes.begin(), report.nodes.end(),
                                  [&](const NodeReport& each) { return each.info.id == id; });
  return report.nodes.at(found - report.nodes.begin());
}

}  // namespace headrace::testing
