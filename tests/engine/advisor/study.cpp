#include "tests/engine/advisor/study.h"

#include "advisor/sampling/graph_builder.h"
#include "core/data/digest.h"
#include "core/text.h"
#include "nodes/catalogue.h"

namespace headrace::testing {

using namespace advisor;

Study::Study(const std::string& nodes, const RunOptions& run, const CheckOptions& check)
    : document(Document::parse("headrace: 1\nnodes:\n" + nodes, folder.path("p.yaml"))),
      run_(run),
      check_(check) {}

CheckedPipeline Study::checked(const Document& which) const {
  CheckedPipeline pipeline = check_document(which, builtin_catalogue(), check_);
  for (const Problem& problem : pipeline.problems) {
    if (problem.kind != ProblemKind::Warning) fail("{}\n{}", which.describe(problem), which.to_text());
  }
  return pipeline;
}

Advice Study::advice(double seconds, const std::stop_token& stop) const {
  return advise(document, builtin_catalogue(), checked(document), {run_, seconds}, stop);
}

Report Study::run(const Document& which, std::vector<std::string>* digests) const {
  Run whole(checked(which), run_);
  const RunOutcome outcome = whole.execute([&](const Chunk& chunk) {
    for (int64_t row = 0; digests != nullptr && row < chunk.size; ++row)
      digests->push_back(digest(chunk, row));
  });
  if (outcome.status != RunOutcome::Status::Done)
    fail("{}\n{}", which.describe(outcome.problem), which.to_text());
  return whole.profile()->report();
}

std::vector<std::string> Study::digests(const Document& which) const {
  std::vector<std::string> all;
  run(Document::parse(which.to_text(), which.path()), &all);
  return all;
}

const Draft& Study::draft() {
  if (draft_) return *draft_;
  constexpr double kAmpleSeconds = 10;
  pipeline_ = checked(document);
  const Plan plan = make_plan(pipeline_);
  const Sample sample = take_sample(plan, {.seconds = kAmpleSeconds, .keep_inputs = true}, {});
  draft_.emplace(build_graph(pipeline_, plan, sample, run_).graph, document, builtin_catalogue());
  opportunities_ = find_opportunities(draft_->graph(), sample, document, 0.01);
  return *draft_;
}

Opportunities& Study::opportunities() {
  draft();
  return opportunities_;
}

std::vector<Proposal> Study::proposals(std::string_view kind) {
  std::vector<Proposal> all = propose(draft(), opportunities());
  std::erase_if(all, [&](const Proposal& proposal) { return !kind.empty() && proposal.kind != kind; });
  return all;
}

std::string kinds_of(const Advice& advice) {
  std::set<std::string> kinds;
  for (const Fix& fix : advice.fixes) {
    if (fix.keeps_elements()) kinds.insert(fix.kind);
  }
  return join(std::vector(kinds.begin(), kinds.end()), " ");
}

}  // namespace headrace::testing
