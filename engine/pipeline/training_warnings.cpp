#include "pipeline/training_warnings.h"

#include <algorithm>

#include "pipeline/fingerprint.h"
#include "runtime/launcher.h"

namespace headrace {

bool skips_errors(const NodeSetup& node) {
  return node.parameters.has("on_error") && node.parameters.text("on_error") == "skip";
}

void warn_of_uneven_ranks(NodeFacts& facts, std::string_view what, std::string_view parameter) {
  if (facts.sharded_by.empty() || facts.count == kEndless) return;
  facts.warnings.push_back(
      {.message = fmt::format(
           "{0} drops elements after {1}, so ranks get different numbers of steps, and those with "
           "more wait for ever. Drop them before {1}, or repeat and take a fixed count.",
           what, facts.sharded_by),
       .parameter = std::string(parameter)});
}

std::optional<Problem> warning_of_no_shard(const NodeSetup& output) {
  const auto nodes = upstream_of(output);
  if (std::any_of(nodes.begin(), nodes.end(),
                  [](const NodeSetup* node) { return node->descriptor->type == "shard"; }))
    return std::nullopt;
  Problem warning{.kind = ProblemKind::Warning, .node = output.id};
  try {
    const Rank rank = rank_from_launcher();
    if (rank.count == 1) return std::nullopt;
    warning.message = fmt::format(
        "{} ranks are running, but there is no shard, so all of them get the same elements. Add a shard "
        "after the source.",
        rank.count);
  } catch (const Error& error) {
    warning.message = error.problem.message;
  }
  return warning;
}

}  // namespace headrace
