#include "pipeline/training_warnings.h"

#include <algorithm>
#include <set>

#include "pipeline/upstream.h"

namespace headrace {
namespace {

constexpr std::string_view kUneven = "uneven-ranks";

// A source that reaches the output through no shard, and a shuffle on its way there.
struct Unsharded {
  std::string source;
  std::string shuffle;
};

Unsharded find_unsharded(const std::vector<const NodeSetup*>& nodes) {
  std::map<const NodeSetup*, Unsharded> found;
  for (const NodeSetup* node : nodes) {
    Unsharded own{node->inputs.empty() ? node->id : ""};
    for (const NodeSetup* input : node->inputs) {
      const Unsharded& earlier = found[&input->effective()];
      if (own.source.empty() || (own.shuffle.empty() && !earlier.shuffle.empty())) own = earlier;
    }
    const Unsharded* branch = node->branch != nullptr ? &found[&node->branch->effective()] : nullptr;
    if (node->is(NodeRole::Shard) || (branch != nullptr && branch->source.empty())) own = {};
    if (!own.source.empty() && own.shuffle.empty())
      own.shuffle = node->is(NodeRole::Shuffle) ? node->id : branch != nullptr ? branch->shuffle : "";
    found[node] = std::move(own);
  }
  return found[nodes.back()];
}

// The nodes whose elements all pass through an endless stage on their way to the output.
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

const std::vector<std::string>& accepted_codes() {
  static const std::vector<std::string> kCodes{"split-leak", "frozen-randomness", "normalize-scale",
                                               "no-shard"};
  return kCodes;
}

bool spoils_training(const Problem& problem) {
  return std::ranges::count(accepted_codes(), problem.code) > 0;
}

bool accepts(const NodeSetup& node, std::string_view code) {
  return node.parameters.has("accept") && std::ranges::count(node.parameters.texts("accept"), code) > 0;
}

std::string how_to_accept(std::string_view code) {
  return fmt::format(" If that is meant, add accept: [{}].", code);
}

bool skips_errors(const NodeSetup& node) {
  return node.parameters.has("on_error") && node.parameters.text("on_error") == "skip";
}

bool gives_up_order(const Parameters& parameters) {
  return parameters.has("deterministic") && !parameters.boolean("deterministic");
}

void warn_of_uneven_ranks(NodeFacts& facts, std::string_view cause, std::string_view parameter) {
  if (facts.sharded_by.empty()) return;
  facts.warnings.push_back(
      {.message = fmt::format("{0} after {1}, so ranks get different numbers of steps, and those with more "
                              "wait for ever. Do that before {1}, or repeat and take a fixed count.",
                              cause, facts.sharded_by),
       .parameter = std::string(parameter),
       .code = std::string(kUneven)});
}

void review_ranks(const NodeSetup& output, std::vector<Problem>& problems) {
  const auto nodes = upstream_of(output);
  const std::set<std::string> harmless = made_endless(nodes);
  std::erase_if(problems, [&](const Problem& problem) {
    return harmless.contains(problem.node) && problem.code == kUneven;
  });

  const auto [source, shuffle] = find_unsharded(nodes);
  const auto means_it = [](const NodeSetup* node) { return accepts(*node, "no-shard"); };
  if (source.empty() || std::ranges::any_of(nodes, means_it)) return;
  Problem problem;
  try {
    const Rank rank = output.options->rank();
    if (rank.count == 1) return;
    problem.message = fmt::format(
        "{} ranks are running, but there is no shard after it, so all of them get the same elements",
        rank.count);
    problem.message += shuffle.empty() ? "."
                                       : fmt::format(", in the order of {}. Add a shard.{}", shuffle,
                                                     how_to_accept("no-shard"));
    problem.code = shuffle.empty() ? "same-elements" : "no-shard";
  } catch (const Error& error) {
    problem = error.problem;
  }
  problem.kind = spoils_training(problem) ? ProblemKind::Design : ProblemKind::Warning;
  problem.node = source;
  problems.push_back(std::move(problem));
}

}  // namespace headrace
