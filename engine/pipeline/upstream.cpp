#include "pipeline/upstream.h"

#include <algorithm>

namespace headrace {

const NodeSetup& past_prefetches(const NodeSetup& node) {
  const NodeSetup* real = &node.effective();
  while (real->is(NodeRole::Prefetch)) real = &real->inputs.front()->effective();
  return *real;
}

std::vector<const NodeSetup*> upstream_of(const NodeSetup& node) {
  std::vector<const NodeSetup*> order;
  std::set<const NodeSetup*> seen;
  std::vector<std::pair<const NodeSetup*, bool>> pending{{&node.effective(), false}};
  while (!pending.empty()) {
    const auto [next, expanded] = pending.back();
    pending.pop_back();
    if (expanded) order.push_back(next);
    if (expanded || !seen.insert(next).second) continue;
    pending.emplace_back(next, true);
    if (next->branch != nullptr) pending.emplace_back(&next->branch->effective(), false);
    for (auto input = next->inputs.rbegin(); input != next->inputs.rend(); ++input)
      pending.emplace_back(&(*input)->effective(), false);
  }
  return order;
}

bool depends_on_item(const NodeSetup& node) {
  const auto depends = [](const NodeSetup* input) { return depends_on_item(*input); };
  return node.effective().parameters.need_item() || std::ranges::any_of(node.effective().inputs, depends);
}

bool depends_on_python(const NodeSetup& node) {
  return std::ranges::any_of(upstream_of(node), &NodeSetup::runs_python);
}

int batch_axes_of(const NodeSetup& output) {
  // An unbatch can also take an axis that no batch made, so it cancels only a batch before it.
  int axes = 0;
  int taken_apart = 0;
  for (const NodeSetup* node = &output.effective(); !node->inputs.empty();) {
    if (node->is(NodeRole::Unbatch)) ++taken_apart;
    if (node->is(NodeRole::Batch)) taken_apart > 0 ? --taken_apart : ++axes;
    node = &(node->branch != nullptr ? node->branch : node->inputs.front())->effective();
  }
  return axes;
}

std::map<std::string, FieldSet> unread_fields(const NodeSetup& output) {
  std::map<std::string, FieldSet> unread;
  const auto narrow_to = [&](const NodeSetup& input, const FieldSet& fields) {
    const auto [known, is_first] = unread.emplace(input.effective().id, fields);
    if (!is_first)
      std::erase_if(known->second, [&](const std::string& field) { return !fields.contains(field); });
  };
  const std::vector<const NodeSetup*> nodes = upstream_of(output);
  for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
    const NodeSetup& node = **each;
    FieldSet fields = unread[node.id];
    if (node.branch != nullptr) narrow_to(*node.branch, fields);
    const FieldNames read = node.traits().fields_read(node, fields);
    if (read && node.is(NodeRole::Map)) {
      const auto names = field_names(*node.inputs.front()->facts.signature);
      fields = {names.begin(), names.end()};
    }
    std::erase_if(fields, [&](const std::string& field) { return !read || read->contains(field); });
    for (const NodeSetup* input : node.inputs) narrow_to(*input, fields);
  }
  return unread;
}

Error error_of(const Chunk& failure, const NodeSetup& output) {
  Problem problem = *failure.error;
  const auto could_skip = [&](const NodeSetup* node) {
    return node->id == problem.node && node->parameters.has("on_error") &&
           node->parameters.text("on_error") == "stop";
  };
  if (is_bad_data(problem) && std::ranges::any_of(upstream_of(output), could_skip)) {
    problem.message += fmt::format("{} To pass over such elements, set on_error: skip.",
                                   problem.message.ends_with('.') ? "" : ".");
  }
  if (problem.node.empty()) problem.node = output.id;  // its deferred file could not be read
  problem.kind = ProblemKind::Data;
  return Error(std::move(problem));
}

std::vector<NodeInfo> profiled_nodes(const std::vector<const NodeSetup*>& nodes, const std::string& reader) {
  std::vector<NodeInfo> infos;
  infos.reserve(nodes.size() + 1);
  std::map<const NodeSetup*, int> places;
  for (const NodeSetup* node : nodes) {
    places[node] = static_cast<int>(infos.size());
    NodeInfo& info = infos.emplace_back(NodeInfo{node->id, node->descriptor->type});
    node->descriptor->describe_for_profile(info);
    if (node->branch != nullptr) info.inputs.push_back(places.at(&node->branch->effective()));
    for (const NodeSetup* input : node->inputs) info.inputs.push_back(places.at(&input->effective()));
  }
  infos.push_back({reader, "consumer", true, {places.at(nodes.back())}, NodeRole::Consumer});
  return infos;
}

}  // namespace headrace
