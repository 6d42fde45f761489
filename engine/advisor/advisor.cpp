#include "advisor/advisor.h"

#include <algorithm>
#include <ctime>

#include "advisor/diagnosis.h"
#include "advisor/edits/search.h"
#include "advisor/memory_estimate.h"
#include "advisor/sampling/graph_builder.h"
#include "core/text.h"
#include "io/access_observer.h"
#include "nodes/python/python_node.h"
#include "runtime/scheduling/control.h"

namespace headrace {
namespace {

using namespace advisor;

struct Measurement {
  Report report;
  RunOutcome outcome;
  double cpu_seconds = 0;
};

// It checks the document again, because a checked pipeline serves only one run.
Measurement measure(const Document& document, const Catalogue& catalogue, CheckOptions check,
                    const AdviceOptions& options, const std::stop_token& stop) {
  check.log = nullptr;
  CheckedPipeline pipeline = check_document(document, catalogue, check, stop);
  for (const Problem& problem : pipeline.problems) {
    if (problem.kind != ProblemKind::Warning) throw Error(problem);
  }
  for (const NodeSetup* node : make_plan(pipeline).nodes) start_a_worker(*node);
  Run run(std::move(pipeline), options.run);
  const std::clock_t began = std::clock();
  const RunOutcome outcome = run.execute({}, Deadline(options.seconds, stop).token());
  throw_if_cancelled();
  return {run.profile()->report(), outcome, static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC};
}

// Corrects what a real run shows better than a sample. The report's nodes are in the plan's order too.
void learn_from(const Report& report, const Sample& sample, CostGraph& graph) {
  for (size_t place = 0; place < graph.stages.size(); ++place) {
    Stage& stage = graph.stages[place];
    if (stage.inputs.empty()) continue;
    const int64_t given = report.nodes[place].elements;
    const int64_t taken = report.nodes[stage.inputs.front()].elements;
    stage.filled = stage.on_disk && given > 0 && taken == 0;
    if (stage.role() == NodeRole::Filter && given > 0 && taken > sample.nodes.at(stage.node).taken &&
        graph.next_after(stage.inputs.front()) >= 0) {
      stage.yield = static_cast<double>(given) / static_cast<double>(taken);
    }
  }
}

// Cores share caches and memory, and are slower side by side than in the sample. Where computing decides the
// time, its cost is scaled until the model gives what was measured.
void calibrate(const Measurement& measured, CostGraph& graph) {
  constexpr int64_t kFewestElements = 8;
  const bool whole = measured.outcome.status == RunOutcome::Status::Done;
  if (measured.report.elements < (whole ? 1 : kFewestElements)) return;
  // A short run is mostly the starting of Python's workers, whose time is not this process's either.
  if (std::ranges::any_of(graph.stages, [](const Stage& stage) { return stage.node->runs_python(); })) return;
  const auto scaled = [](CostGraph copy, double factor) {
    for (Stage& stage : copy.stages) stage.each.cpu *= factor;
    return copy;
  };
  CostGraph start = graph;
  if (!whole) start.limit = static_cast<double>(measured.report.elements);
  const Timing timing = predict_timing(start);
  const double predicted = timing.seconds;
  const double sensitivity = (predict_timing(scaled(start, 1.1)).seconds / predicted - 1) / 0.1;
  if (sensitivity < 0.5) return;
  // Time that other programs took from the run is not the pipeline's.
  const double most = std::clamp(measured.cpu_seconds / timing.cpu_seconds, 1.0, 2.0);
  const double factor = std::clamp(1 + (measured.report.seconds / predicted - 1) / sensitivity, 0.5, most);
  graph = scaled(std::move(graph), factor);
}

void add_fixes(const Draft& draft, const Opportunities& opportunities, SavedFile& saved, Advice& advice) {
  for (const Step& step : choose_steps(draft, opportunities, saved)) {
    const Proposal& proposal = step.proposal;
    const Fix* before = advice.last_fix(true);
    const bool follows_a_change = proposal.changes.empty() && before != nullptr && !before->keeps_elements();
    Fix fix{.kind = proposal.kind,
            .node = proposal.node,
            .summary = proposal.summary,
            .changes = follows_a_change ? "it builds on the fix before it" : proposal.changes,
            .assumes = proposal.assumes,
            .speedup = (before != nullptr ? before->seconds : advice.seconds) / step.after.seconds,
            .seconds = step.after.seconds,
            .peak_bytes = whole_bytes(step.after.bytes),
            .document = proposal.draft.document()};
    if (fix.keeps_elements()) advice.outlook = diagnose(proposal.draft.graph()).verdict;
    advice.fixes.push_back(std::move(fix));
  }
}

}  // namespace

const Fix* Advice::last_fix(bool allow_changes) const {
  const auto last = std::find_if(fixes.rbegin(), fixes.rend(),
                                 [&](const Fix& fix) { return allow_changes || fix.keeps_elements(); });
  return last == fixes.rend() ? nullptr : &*last;
}

double Advice::predicted_speedup(bool allow_changes) const {
  const Fix* last = last_fix(allow_changes);
  return last != nullptr ? seconds / last->seconds : 1;
}

Advice advise(const Document& document, const Catalogue& catalogue, const CheckedPipeline& pipeline,
              const AdviceOptions& options, const std::stop_token& stop) {
  const Plan plan = make_plan(pipeline);
  if (plan.nodes.size() > kMaxAdvisedNodes)
    fail("the advisor takes pipelines of up to {} nodes, and this has {}. Choose a part with --node.",
         kMaxAdvisedNodes, plan.nodes.size());
  const CheckOptions& check = *plan.output().options;
  StopControl control(stop);
  const WorkScope scope({&control, {}, network_guard(check.network)});

  const Sample sample = take_sample(plan,
                                    {options.seconds, options.run.epochs.value_or(plan.epochs()),
                                     options.run.seed.value_or(pipeline.seed), true},
                                    stop);
  auto [graph, guesses] = build_graph(pipeline, plan, sample, options.run);
  const Measurement measured = measure(document, catalogue, check, options, stop);
  learn_from(measured.report, sample, graph);
  const bool failed = measured.outcome.status == RunOutcome::Status::Failed;
  const double needed = forecast(graph).unthrottled_bytes;
  // The sample has all the memory that there is, so an error that it met too is of another kind.
  if (failed && (sample.failure || needed < graph.memory_budget / 2)) throw Error(measured.outcome.problem);
  if (!failed) calibrate(measured, graph);

  const Draft draft(std::move(graph), document, catalogue);
  const CostGraph& model = draft.graph();
  const Diagnosis diagnosis = diagnose(model);
  const Forecast now = forecast(model);
  Advice advice{.bottleneck = diagnosis.bottleneck,
                .verdict = diagnosis.verdict,
                .cores_to_keep_up = diagnosis.cores_to_keep_up,
                .seconds = now.seconds,
                .peak_bytes = whole_bytes(now.bytes),
                .endless = model.limit == kForEver && outputs_of(model)[model.output].count == kForEver,
                .notes = std::move(guesses),
                .measured = measured.report};
  if (measured.outcome.status == RunOutcome::Status::Done && measured.report.elements == 0) {
    advice.bottleneck = model.stages[model.output].id;
    advice.verdict = "This run gives no elements, so there is nothing to speed up.";
    advice.cores_to_keep_up.reset();
    return advice;
  }
  advice.shards = shards_advice(model, diagnosis.bottleneck);
  if (!diagnosis.about_cores.empty()) advice.notes.insert(advice.notes.begin(), diagnosis.about_cores);
  if (failed || needed > model.memory_budget) {
    advice.notes.push_back(
        fmt::format("As it is, the run fails: its buffers need about {}, and the memory budget is {}.",
                    format_bytes(whole_bytes(needed)), format_bytes(whole_bytes(model.memory_budget))));
  }
  if (sample.failure) {
    advice.notes.push_back(fmt::format("The sample stopped at an error in {}: {}", sample.failure->node,
                                       sample.failure->message));
  } else if (!sample.reached_output) {
    advice.notes.emplace_back(
        "No element got through in the time, so the figures are rough. Measure for longer with --seconds.");
  }
  SavedFile saved(document, catalogue, check, options.run, options.seconds, stop);
  add_fixes(draft, find_opportunities(model, sample, document, options.seconds), saved, advice);
  return advice;
}

}  // namespace headrace
