#include "pipeline/training_warnings.h"

#include <algorithm>
#include <set>

#include "pipeline/fingerprint.h"
#include "runtime/launcher.h"

namespace headrace {
namespace {

constexpr std::string_view kUneven =
    "so ranks get different numbers of steps, and those with more wait for ever.";

// The id of a source that reaches the output through no shard; empty if there is none.
std::string unsharded_source(const std::vector<const NodeSetup*>& nodes) {
  std::map<const NodeSetup*, std::string> sources;
  for (const NodeSetup* node : nodes) {
    std::string source = node->inputs.empty() ? node->id : "";
    for (const NodeSetup* input : node->inputs) {
      if (source.empty()) source = sources[&input->effective()];
    }
    const bool sharded = node->descriptor->type == "shard" ||
                         (node->branch != nullptr && sources[&node->branch->effective()].empty());
    sources[node] = sharded ? "" : source;
  }
  return sources[nodes.back()];
}

// Those whose elements all pass through an endless stage on their way to the output.
std::set<std::string> made_endless(const std::vector<const NodeSetup*>& nodes) {
  std::set<const NodeSetup*> can_end_it{nodes.back()};
  std::set<std::string> ids;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!can_end_it.contains(*node) || (*node)->facts.count == kEndless) {
      ids.insert((*node)->id);
      continue;
    }
    for (const NodeSetup* input : (*node)->inputs) can_end_it.insert(&input->effective());
    if ((*node)->branch != nullptr) can_end_it.insert(&(*node)->branch->effective());
  }
  return ids;
}

}  // namespace

bool skips_errors(const NodeSetup& node) {
  return node.parameters.has("on_error") && node.parameters.text("on_error") == "skip";
}

bool gives_up_order(const Parameters& parameters) {
  return parameters.has("deterministic") && !parameters.boolean("deterministic");
}

void warn_of_uneven_ranks(NodeFacts& facts, std::string_view cause, std::string_view parameter) {
  if (facts.sharded_by.empty()) return;
  facts.warnings.push_back(
      {.message = fmt::format("{0} after {1}, {2} Do that before {1}, or repeat and take a fixed count.",
                              cause, facts.sharded_by, kUneven),
       .parameter = std::string(parameter)});
}

void review_ranks(const NodeSetup& output, std::vector<Problem>& problems) {
  const auto nodes = upstream_of(output);
  const std::set<std::string> harmless = made_endless(nodes);
  std::erase_if(problems, [&](const Problem& problem) {
    return harmless.contains(problem.node) && problem.message.find(kUneven) != std::string::npos;
  });

  const std::string source = unsharded_source(nodes);
  if (source.empty()) return;
  Problem warning{.kind = ProblemKind::Warning, .node = source};
  try {
    const Rank rank = rank_from_launcher();
    if (rank.count == 1) return;
    warning.message = fmt::format(
        "{} ranks are running, but there is no shard after it, so all of them get the same elements.",
        rank.count);
  } catch (const Error& error) {
    warning.message = error.problem.message;
  }
  problems.push_back(std::move(warning));
}

}  // namespace headrace
