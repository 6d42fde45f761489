#include "ui/samples/thumbnails.h"

#include <algorithm>

#include "ui/document/branches.h"
#include "ui/document/design.h"
#include "ui/editing/presets.h"
#include "ui/jobs/checker.h"
#include "ui/samples/samples.h"

namespace headrace::ui {
namespace {

constexpr size_t kMostPictures = 40;  // each takes a check and a short run

bool may_have_pictures(const NodeFacts* facts) {
  const auto is_grid = [](const Field& field) { return field.type.shape.rank() >= 2; };
  return facts && facts->signature &&
         (photo_field(*facts->signature) || std::ranges::any_of(*facts->signature, is_grid));
}

// The node that last made or changed what this one gives.
std::string maker_of(const Design& design, const std::vector<Wire>& wires, std::string id) {
  for (size_t step = 0; step < wires.size(); ++step) {
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    if (!descriptor || descriptor->family() == NodeFamily::Transform) break;
    auto input =
        std::ranges::find_if(wires, [&id](const Wire& wire) { return wire.to == id && is_branch(wire); });
    if (input == wires.end()) input = std::ranges::find(wires, id, &Wire::to);
    if (input == wires.end()) break;
    id = input->from;
  }
  return id;
}

// A node in a branch also depends on its interleave's items.
std::string recipe_of(const Document& document, const std::vector<Wire>& wires, const std::string& id) {
  Selection nodes = upstream_of(id, wires);
  for (const Branch& branch : branches_of(wires)) {
    if (branch.nodes.contains(id)) nodes.merge(upstream_of(branch.owner, wires));
  }
  const Value* variables = document.root().find("variables");
  std::string recipe = id + (variables ? to_flow_yaml(*variables) : "");
  for (const std::string& each : nodes) recipe += to_flow_yaml(*document.node(each));
  return recipe;
}

}  // namespace

Thumbnails::Thumbnails(const Design& design, const Checker& checker) : design_(design), checker_(checker) {
  pause_.setSingleShot(true);
  pause_.setInterval(400);
  connect(&pause_, &QTimer::timeout, this, &Thumbnails::find_next);
  connect(&checker, &Checker::changed, this, [this] { pause_.start(); });
  connect(&design, &Design::meaning_changed, this, [this] { task_.abandon(); });
  connect(&design, &Design::replaced, this, [this] {
    by_recipe_.clear();
    by_node_.clear();
  });
}

void Thumbnails::set_paused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  paused ? task_.abandon() : pause_.start();
}

void Thumbnails::find_next() {
  if (paused_ || !checker_.up_to_date()) return;
  const Document& document = design_.document();
  const std::vector<Wire> wires = wires_of(document, design_.catalogue());
  std::map<std::string, std::string> recipes;  // by maker
  std::string missing;
  by_node_.clear();
  for (const std::string& id : document.node_ids()) {
    if (!may_have_pictures(checker_.facts_of(id))) continue;
    const std::string maker = maker_of(design_, wires, id);
    if (!recipes.contains(maker)) {
      if (recipes.size() == kMostPictures) break;
      recipes[maker] = recipe_of(document, wires, maker);
    }
    if (const auto known = by_recipe_.find(recipes[maker]); known != by_recipe_.end()) {
      by_node_[id] = known->second;
    } else if (missing.empty()) {
      missing = maker;
    }
  }
  std::erase_if(by_recipe_, [&recipes](const auto& known) {
    return std::ranges::none_of(recipes, [&known](const auto& each) { return each.second == known.first; });
  });
  emit changed();
  if (missing.empty()) return;

  Viewpoint view(design_, missing);
  // Without its shuffles it is quick, and one picture is seen all along the chain.
  for (const std::string& id : document.node_ids()) {
    const NodeDescriptor* descriptor = design_.descriptor_of(id);
    if (descriptor && descriptor->role() == NodeRole::Shuffle)
      view.document.set_parameter(id, "bypass", Value::scalar("true"));
  }
  task_.start([this, view, recipe = recipes[missing]](const std::stop_token& stop,
                                                      const BackgroundTask::Reply& reply) {
    reply([this, recipe, picture = first_picture(view, stop)] {
      by_recipe_[recipe] = picture;
      find_next();
    });
  });
}

}  // namespace headrace::ui
