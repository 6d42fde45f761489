#include "plan/checkpoint.h"

#include <algorithm>

#include "core/json_writer.h"
#include "core/random.h"
#include "core/text.h"
#include "nodes/common/file_list.h"
#include "pipeline/storing/secrets.h"
#include "pipeline/training_warnings.h"
#include "plan/plan.h"
#include "plan/rescaling.h"

namespace headrace {
namespace {

constexpr size_t kLongestValueKept = 80;
constexpr size_t kMostDifferencesNamed = 5;

std::string hashed(std::string_view value) {
  return fmt::format("#{:016x}", RandomKey().derive(value).bits());
}

// What is named like a secret, or a variable that a function puts into a URL's password or query.
bool is_secret(const FingerprintEntry& entry, const CheckedPipeline& pipeline) {
  constexpr std::string_view kPrefix = "variable ";
  if (assigns_a_secret(entry.name + ": " + entry.value)) return true;
  if (!entry.name.starts_with(kPrefix)) return false;
  const Parameters& parameters = pipeline.find(entry.node)->setup->parameters;
  return parameters.has("fn") &&
         is_in_credentials(parameters.text("fn") + '\n' + parameters.variables().functions().source,
                           entry.name.substr(kPrefix.size()));
}

std::string shortened(const FingerprintEntry& entry, const CheckedPipeline& pipeline) {
  std::string safe = without_credentials(entry.value);
  const bool kept =
      safe.size() <= kLongestValueKept && exact_json_string(safe) && !is_secret(entry, pipeline);
  return kept ? safe : hashed(safe);
}

std::string describe_change(const FingerprintEntry& before, const FingerprintEntry& now) {
  const auto shown = [](const std::string& value) { return value.empty() ? "not set" : value; };
  if (before.value.starts_with('#') || now.value.starts_with('#') || now.name == "fn" ||
      now.name == "functions")
    return fmt::format("{} of {} has changed", now.name, now.node);
  return fmt::format("{} of {} was {}, and is now {}", now.name, now.node, shown(before.value),
                     shown(now.value));
}

std::vector<std::string> differences(const std::vector<FingerprintEntry>& before,
                                     const std::vector<FingerprintEntry>& now) {
  using Key = std::pair<std::string, std::string>;
  std::map<Key, std::pair<std::string, std::string>> values;
  for (const FingerprintEntry& each : before) values[{each.node, each.name}].first = each.value;
  for (const FingerprintEntry& each : now) values[{each.node, each.name}].second = each.value;
  std::vector<std::string> nodes;
  std::vector<std::string> settings;
  for (const auto& [key, value] : values) {
    if (value.first == value.second || hashed(value.first) == value.second) continue;
    const auto& types = values.at({key.first, "type"});
    if (types.first == types.second ||
        (key.second == "type" && !types.first.empty() && !types.second.empty())) {
      settings.push_back(
          describe_change({key.first, key.second, value.first}, {key.first, key.second, value.second}));
    } else if (key.second == "type") {
      nodes.push_back(fmt::format("the {} {} is {}", value.first + value.second, key.first,
                                  value.first.empty() ? "new" : "gone"));
    }
  }
  nodes.insert(nodes.end(), settings.begin(), settings.end());
  return nodes;
}

// Whether a checkpoint stays valid when `on_error: skip` is added to a node. A run that stopped at a failure
// delivered only what came before it, which skipping does not change, unless a node downstream overtook it.
bool may_start_skipping(const CheckedPipeline& pipeline, const std::string& id) {
  // A source that skips also checks its unread fields, and so might drop rows that were delivered.
  const NodeSetup& skipping = *pipeline.find(id)->setup;
  const bool parses = skipping.is(NodeRole::Source) && skipping.descriptor->pin_fields != nullptr;
  if (parses && !unread_fields(make_plan(pipeline).output())[id].empty()) return false;
  std::set<const NodeSetup*> downstream{&skipping};
  const auto follows = [&](const NodeSetup* input) {
    return input != nullptr && downstream.contains(&input->effective());
  };
  for (const NodeSetup* node : make_plan(pipeline).nodes) {
    if (!std::ranges::any_of(node->inputs, follows) && !follows(node->branch)) continue;
    if (node->traits().failures == Failures::MayBeOvertaken) return false;
    downstream.insert(node);
  }
  return true;
}

}  // namespace

Checkpoint Checkpoint::at(Progress place) const {
  Checkpoint moved = *this;
  moved.progress = std::move(place);
  if (std::ranges::any_of(data, [](const DataSummary& summary) { return summary.unasked > 0; }))
    moved.opened = lately_opened_files();
  return moved;
}

Checkpoint make_checkpoint(const CheckedPipeline& pipeline, uint64_t seed) {
  const Plan plan = make_plan(pipeline);
  Checkpoint checkpoint{seed, fingerprint_of(plan.output())};
  for (FingerprintEntry& entry : checkpoint.fingerprint) entry.value = shortened(entry, pipeline);
  for (const NodeSetup* node : upstream_of(plan.output())) {
    if (DataSummary summary = summarise_data(*node); summary.files > 0)
      checkpoint.data.push_back(std::move(summary));
  }
  return checkpoint;
}

Progress progress_to_resume(Checkpoint saved, const Checkpoint& now, const CheckedPipeline& pipeline,
                            FileTimes times, OtherRanks ranks) {
  for (const FingerprintEntry& entry : now.fingerprint) {
    if (entry.name != "on_error" || std::ranges::find(saved.fingerprint, entry) != saved.fingerprint.end())
      continue;
    const bool was_there =
        std::ranges::find(saved.fingerprint, entry.node, &FingerprintEntry::node) != saved.fingerprint.end();
    if (!was_there || !may_start_skipping(pipeline, entry.node)) continue;
    saved.fingerprint.push_back(entry);
    saved.progress.seek_indexes.clear();  // their positions count the failed elements
    saved.progress.lasting_indexes.clear();
  }
  const Plan plan = make_plan(pipeline);
  const Rescaling rescaling(saved.fingerprint, now.fingerprint, plan, ranks);
  std::vector<std::string> changes = differences(saved.fingerprint, now.fingerprint);
  if (saved.seed != now.seed)
    changes.push_back(fmt::format("the seed was {}, and is now {}", static_cast<int64_t>(saved.seed),
                                  static_cast<int64_t>(now.seed)));
  if (const size_t count = changes.size(); count > kMostDifferencesNamed) {
    changes.resize(kMostDifferencesNamed);
    changes.push_back(fmt::format("and {} more", count - kMostDifferencesNamed));
  }
  if (!changes.empty())
    fail_as("cannot-resume", "the pipeline has changed since the checkpoint: {}.", join(changes, "; "));

  for (const DataSummary& summary : now.data) {
    const auto before = std::find_if(saved.data.begin(), saved.data.end(),
                                     [&](const DataSummary& each) { return each.node == summary.node; });
    const std::string change =
        change_of_data(*pipeline.find(summary.node)->setup,
                       before == saved.data.end() ? DataSummary() : *before, summary, saved.opened, times);
    if (change.empty()) continue;
    throw Error(Problem{
        .message = fmt::format("the data of {} has changed since the checkpoint: {}", summary.node, change),
        .kind = ProblemKind::Data,
        .code = "data-changed"});
  }
  return rescaling.applied_to(std::move(saved.progress));
}

std::string inexact_node(const CheckedPipeline& pipeline) {
  for (const NodeSetup* node : make_plan(pipeline).nodes) {
    if (gives_up_order(node->parameters)) return node->id;
  }
  return {};
}

}  // namespace headrace
