#include "plan/rescaling.h"

#include <algorithm>
#include <sstream>

#include "core/text.h"
#include "pipeline/document/literal.h"
#include "pipeline/training_warnings.h"

namespace headrace {
namespace {

std::string value_in(const std::vector<FingerprintEntry>& fingerprint, const std::string& node,
                     std::string_view name) {
  const auto found = std::ranges::find_if(
      fingerprint, [&](const FingerprintEntry& each) { return each.node == node && each.name == name; });
  return found == fingerprint.end() ? "" : found->value;
}

bool is_shard(const NodeSetup& node) { return node.is(NodeRole::Shard); }

}  // namespace

Rescaling::Setting Rescaling::shard_in(const std::vector<FingerprintEntry>& fingerprint,
                                       const std::string& id) {
  Setting setting;
  std::string of;
  std::istringstream rank(value_in(fingerprint, id, "rank"));
  std::getline(rank >> setting.index >> of >> setting.inputs_each >> std::ws, setting.way);
  setting.remainder = remainder_named(value_in(fingerprint, id, "remainder"));
  return setting;
}

Rescaling::Rescaling(std::vector<FingerprintEntry>& saved, const std::vector<FingerprintEntry>& now,
                     const Plan& plan, OtherRanks ranks)
    : plan_(plan) {
  const auto adopt = [&](const std::string& id, const std::string& name) {
    std::erase_if(saved, [&](const FingerprintEntry& each) { return each.node == id && each.name == name; });
    if (std::string value = value_in(now, id, name); !value.empty())
      saved.push_back({id, name, std::move(value)});
  };
  for (const NodeSetup* node : plan.nodes) {
    const std::string& id = node->id;
    if (node->parameters.need_item()) continue;
    if (is_shard(*node) && !value_in(saved, id, "rank").empty()) {
      const Change& change = nodes_[node] = {shard_in(saved, id), shard_in(now, id)};
      adopt(id, "remainder");
      const bool resized = change.before.inputs_each != change.now.inputs_each;
      if (ranks == OtherRanks::Refuse || (!resized && change.before.way != change.now.way)) continue;
      for (const char* name : {"rank", "count", "index"}) adopt(id, name);
    } else if (node->parameters.has("batch_size")) {
      const auto size = parse_integer(value_in(saved, id, "batch_size"));
      if (!size) continue;
      nodes_[node] = {{*size}, {node->parameters.integer("batch_size")}};
      adopt(id, "batch_size");
    }
  }
}

bool Rescaling::spans_epochs(const NodeSetup& node) const {
  return std::ranges::any_of(plan_.nodes, [&](const NodeSetup* take) {
    return take->continues() && std::ranges::count(upstream_of(*take), &node) > 0;
  });
}

Progress Rescaling::applied_to(Progress progress) const {
  std::set<const NodeSetup*> changed;
  for (const auto& [node, change] : nodes_) {
    const auto& [before, now] = change;
    const bool lasts = spans_epochs(*node);
    const bool under_way = progress.in_epoch > 0 || (lasts && progress.epoch > progress.streams_began);
    const bool resized = before.inputs_each != now.inputs_each;
    const bool evens_otherwise = before.remainder != now.remainder && now.inputs_each > 1;
    // Seek points are kept apart by rank, except those of a source whose files the ranks share out.
    if ((!under_way && (resized || evens_otherwise)) || (before.index != now.index && !now.way.empty())) {
      progress.seek_indexes.clear();
      if (lasts) progress.lasting_indexes.clear();
    }
    if (!under_way || !(resized || evens_otherwise)) continue;
    const auto own = progress.resumed.find(node->id);
    if (!resized && own != progress.resumed.end() && own->second.remainder) continue;
    if (resized || before.remainder == RemainderPolicy::Cut) {
      changed.insert(node);
    } else {
      progress.resumed[node->id].remainder = before.remainder;
      progress.resumed[node->id].spans_epochs = lasts;
    }
  }
  carry_over(std::move(changed), progress);
  return progress;
}

// Follows the position from the output up to the nodes that have changed.
void Rescaling::carry_over(std::set<const NodeSetup*> changed, Progress& progress) const {
  int64_t position = progress.in_epoch;
  bool drops_remainder = false;
  for (const NodeSetup* node = &plan_.output(); !changed.empty(); node = &node->inputs.front()->effective()) {
    const auto found = nodes_.find(node);
    if (found == nodes_.end()) {
      const bool is_take = node->is(NodeRole::Take) && !node->parameters.need_item();
      if (!is_take && (node->traits().flow != ElementFlow::KeepsPositions || skips_errors(*node)))
        refuse(**changed.begin(), *node);
      if (!is_take) continue;
      // The last batch after it may have been a short one.
      const int64_t count = node->parameters.integer("count");
      const int64_t earlier_epochs = node->continues() ? progress.epoch - progress.streams_began : 0;
      position = add_counts(std::min(position, count), multiply_counts(earlier_epochs, count));
      continue;
    }
    const auto& [before, now] = found->second;
    if (is_shard(*node) &&
        (!changed.contains(node) || changed.size() > 1 || !before.way.empty() || !now.way.empty()))
      refuse(**changed.begin(), *node);
    // Its items are made, and so skipped, after they have been dealt.
    if (node->facts.dataset != nullptr && skips_errors(*node->facts.dataset))
      refuse(**changed.begin(), *node->facts.dataset);
    if (!is_shard(*node)) drops_remainder = node->parameters.boolean("drop_remainder");
    ResumedNode own = progress.resumed.contains(node->id) ? progress.resumed[node->id] : ResumedNode();
    const bool cuts =
        std::exchange(own.remainder, std::nullopt).value_or(before.remainder) == RemainderPolicy::Cut;
    if (const int64_t outputs = position - own.first_output(); outputs > 0)
      own.segments.push_back({outputs, before.inputs_each, cuts && !drops_remainder});
    own.spans_epochs = spans_epochs(*node);
    position = own.first_input();
    if (changed.erase(node) > 0) progress.resumed[node->id] = std::move(own);
  }
}

void Rescaling::refuse(const NodeSetup& changed, const NodeSetup& in_the_way) const {
  const auto& [before, now] = nodes_.at(&changed);
  const std::string change = !is_shard(changed) ? fmt::format("batch_size of {} was {}, and is now {}",
                                                              changed.id, before.inputs_each, now.inputs_each)
                             : before.inputs_each == now.inputs_each
                                 ? fmt::format("{} no longer has a batch to cut", changed.id)
                                 : fmt::format("{} had {}, and now has {}", changed.id,
                                               count_of(before.inputs_each, "rank"), now.inputs_each);
  const std::string why = &changed == &in_the_way ? "as it deals out files" : "through " + in_the_way.id;
  throw Error(Problem{
      .message = fmt::format("{}, and what is left to deliver cannot be worked out {}. Resume as it was{}.",
                             change, why,
                             spans_epochs(changed) || plan_.output().facts.count == kEndless
                                 ? ""
                                 : ", or from a checkpoint between epochs"),
      .node = in_the_way.id,
      .code = "cannot-resume"});
}

}  // namespace headrace
