#include "advisor/edits/draft.h"

#include <algorithm>

#include "core/text.h"
#include "nodes/order/shard.h"
#include "pipeline/edits.h"
#include "pipeline/overrides.h"

namespace headrace::advisor {

Draft::Draft(CostGraph graph, const Document& document, const Catalogue& catalogue)
    : graph_(std::move(graph)), original_(&document), catalogue_(&catalogue) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  const CheckOptions& options = *graph_.stages.front().node->options;
  // A shard deals whole files only if it comes straight after their source.
  for (const Stage& stage : graph_.stages) {
    if (asks_for_files(*stage.node)) unfollowable_.insert(stage.inputs.front());
  }
  for (int place = 0; place < std::ssize(graph_.stages); ++place) {
    Stage& stage = graph_.stages[place];
    const auto readers =
        std::count_if(wires.begin(), wires.end(), [&](const Wire& wire) { return wire.from == stage.id; });
    const bool ends_the_run = place == graph_.output && graph_.consumer.empty();
    // --node names the output outside the file, where no edit can follow it.
    if (ends_the_run ? !options.output.empty() : readers == 0) unfollowable_.insert(place);
    const Value* input = document.parameter(stage.id, "input");
    const bool overridden =
        std::any_of(options.overrides.begin(), options.overrides.end(),
                    [&](const Override& given) { return target_of(document, given.name).node == stage.id; });
    stage.movable =
        readers == (ends_the_run ? 0 : 1) && can_follow(place) && !stage.on_gpu &&
        (!overridden || (stage.role() != NodeRole::Map && stage.role() != NodeRole::Source)) &&
        (stage.inputs.empty() || (input != nullptr && input->text == graph_.stages[stage.inputs.front()].id));
  }
}

Document Draft::document() const {
  Document document = *original_;
  for (const Edit& edit : edits_) edit(document);
  // A new node goes after the node that it reads. The user's own stay where they are, with their comments.
  auto& nodes = document.root().find("nodes")->entries;
  const auto entry_of = [&](int place) {
    return std::find_if(nodes.begin(), nodes.end(),
                        [&](const Value::Entry& node) { return node.key == (*this)[place].id; });
  };
  for (const int place : graph_.order()) {
    const Stage& stage = (*this)[place];
    if (stage.node != nullptr || stage.inputs.empty()) continue;
    if (stage.branch >= 0)
      std::rotate(entry_of(stage.branch), entry_of(stage.inputs.front()), entry_of(stage.inputs.front()) + 1);
    const auto added = entry_of(place);
    std::rotate(entry_of(stage.branch >= 0 ? stage.branch : stage.inputs.front()) + 1, added, added + 1);
  }
  return document;
}

bool Draft::can_follow(int place) const { return !unfollowable_.contains(place); }

int Draft::add(Stage stage, std::string type, Settings settings) {
  stage.id = unused_name(stage.id, [&](const std::string& id) {
    return original_->node(id) != nullptr || std::ranges::count(graph_.stages, id, &Stage::id) > 0;
  });
  stage.descriptor = catalogue_->find(type);
  Value::Entry entry{stage.id, Value::map()};
  entry.value.set("type", Value::scalar(std::move(type)));
  // Holds the key's place, until the node is wired.
  if (stage.role() != NodeRole::Source) entry.value.set("input", Value::scalar({}));
  for (auto& [name, value] : settings) entry.value.set(name, std::move(value));
  edits_.emplace_back([entry = std::move(entry)](Document& document) {
    document.root().find("nodes")->entries.push_back(entry);
  });
  stage.inputs.clear();
  graph_.stages.push_back(std::move(stage));
  return static_cast<int>(graph_.stages.size()) - 1;
}

void Draft::redirect(int from, int to) {
  for (Stage& stage : graph_.stages) {
    std::replace(stage.inputs.begin(), stage.inputs.end(), from, to);
    if (stage.branch == from) stage.branch = to;
  }
  if (graph_.output == from) graph_.output = to;
  edits_.emplace_back(
      [catalogue = catalogue_, old_id = (*this)[from].id, new_id = (*this)[to].id](Document& document) {
        Value& root = document.root();
        for (const Wire& wire : wires_of(document, *catalogue)) {
          if (wire.from != old_id) continue;
          Value& port = *root.find("nodes")->find(wire.to)->find(wire.port);
          (port.is_list() ? port.items[wire.index] : port) = Value::scalar(new_id);
        }
        if (Value* output = root.find("output"); output != nullptr && output->text == old_id)
          *output = Value::scalar(new_id);
      });
}

void Draft::set_input(int place, int input) {
  change(place, {{"input", Value::scalar((*this)[input].id)}}).inputs = {input};
}

Stage& Draft::change(int place, Settings settings) {
  edits_.emplace_back([id = (*this)[place].id, settings = std::move(settings)](Document& document) {
    for (const auto& [name, value] : settings) document.set_parameter(id, name, value);
  });
  return graph_.stages[place];
}

int Draft::insert_after(int place, Stage stage, std::string type, Settings settings) {
  stage.movable = (*this)[place].movable;
  const int added = add(std::move(stage), std::move(type), std::move(settings));
  redirect(place, added);
  set_input(added, place);
  return added;
}

int Draft::interleave(int place, int items, Stage stage, Settings settings) {
  settings.emplace(settings.begin(), "each", Value::scalar({}));
  const int added = insert_after(place, std::move(stage), "interleave", std::move(settings));
  set_input(added, items);
  change(added, {{"each", Value::scalar((*this)[place].id)}}).branch = place;
  return added;
}

int Draft::insert_before(int place, Stage stage, std::string type, Settings settings) {
  const int input = (*this)[place].inputs.front();
  const int added = add(std::move(stage), std::move(type), std::move(settings));
  set_input(added, input);
  set_input(place, added);
  return added;
}

// A disk cache is keyed by what is upstream, so any that was full may now be empty.
void Draft::detach(int place) {
  redirect(place, (*this)[place].inputs.front());
  for (Stage& stage : graph_.stages) stage.filled = false;
}

void Draft::move_after(int place, int other) {
  detach(place);
  redirect(other, place);
  set_input(place, other);
}

void Draft::move_before(int place, int other) {
  detach(place);
  set_input(place, (*this)[other].inputs.front());
  set_input(other, place);
}

}  // namespace headrace::advisor
