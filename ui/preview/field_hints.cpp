#include "ui/preview/field_hints.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "nodes/batch_axes.h"
#include "nodes/image_folder.h"
#include "nodes/node_function.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

using Source = FieldHint::Source;

// A function's traced graph, to be read backwards.
struct Producers {
  explicit Producers(Explanation traced) : explanation(std::move(traced)) { add(explanation.traced); }
  Producers(const Producers&) = delete;
  Producers& operator=(const Producers&) = delete;

  void add(const ExplainedRegion& region) {
    for (const ExplainedNode& node : region.nodes) {
      for (size_t i = 0; i < node.outputs.size(); ++i) steps[node.outputs[i].name] = {&node, i};
      for (const ExplainedRegion& inner : node.regions) add(inner);
    }
  }

  Explanation explanation;
  std::map<std::string, std::pair<const ExplainedNode*, size_t>> steps;  // and which of its outputs
};

// The list in a variable that a call of lookup on this line names: `classes`, or `stats["kind"]["values"]`.
std::vector<std::string> vocabulary_at(const NodeSetup& node, TextPosition call) {
  static const QRegularExpression kArgument(R"([,=]\s*(\w+)((?:\[["'][^\]]*["']\])*)\s*[,)])");
  static const QRegularExpression kKey(R"(\[["']([^\]]*)["']\])");
  const QString line = qstring(node.parameters.text("fn")).section('\n', call.line - 1, call.line - 1);
  for (const QRegularExpressionMatch& argument : kArgument.globalMatch(line, std::max(0, call.column - 1))) {
    const Value* value = node.parameters.variables().all().find(argument.captured(1).toStdString());
    const QString keys = argument.captured(2);
    for (const QRegularExpressionMatch& key : kKey.globalMatch(keys))
      value = value ? value->find(key.captured(1).toStdString()) : nullptr;
    if (!value || !value->is_list()) continue;
    std::vector<std::string> names;
    names.reserve(value->items.size());
    for (const Value& item : value->items) names.push_back(item.text);
    return names;
  }
  return {};
}

std::vector<double> numbers_in(const QString& text) {
  std::vector<double> numbers;
  for (const QString& part : text.section('[', -1).section(']', 0, 0).split(',')) {
    bool valid = false;
    numbers.push_back(part.toDouble(&valid));
    if (!valid) return {};
  }
  return numbers;
}

// Empty unless the value is a number or a short list of them.
std::vector<double> constant_of(const Producers& graph, const std::string& value) {
  const auto found = graph.steps.find(value);
  if (found == graph.steps.end()) return numbers_in(qstring(value));
  const ExplainedNode& step = *found->second.first;
  return step.operation == "constant" ? numbers_in(qstring(step.attributes)) : std::vector<double>();
}

// What black and white become in a step that is `normalize`, or (x - mean) / std written out.
std::optional<Levels> levels_after(const Producers& graph, const ExplainedNode& step) {
  const auto before = step.inputs.empty() ? graph.steps.end() : graph.steps.find(step.inputs[0]);
  const ExplainedNode* maker = before == graph.steps.end() ? nullptr : before->second.first;
  std::vector<double> means, deviations;
  if (step.operation == "normalize") {
    means = numbers_in(qstring(step.attributes).section(' ', 0, 0));
    deviations = numbers_in(qstring(step.attributes).section(' ', 1, 1));
  } else if (step.operation == "divide" && maker && maker->operation == "subtract") {
    means = constant_of(graph, maker->inputs[1]);
    deviations = constant_of(graph, step.inputs[1]);
  }
  if (means.empty() || deviations.empty()) return std::nullopt;
  const bool of_bytes = maker && maker->outputs[0].type.starts_with("uint8");
  const double white =
      of_bytes || std::max(std::ranges::max(means), std::ranges::max(deviations)) > 2 ? 255 : 1;
  Levels levels;
  for (size_t colour = 0; colour < 3; ++colour) {
    const double mean = means[colour % means.size()];
    const double deviation = deviations[colour % deviations.size()];
    levels.low[colour] = -mean / deviation;
    levels.high[colour] = (white - mean) / deviation;
  }
  return levels;
}

class Search {
 public:
  FieldHint from(const NodeSetup& node, const std::string& field) {
    seen_.clear();
    levels_.reset();
    pending_ = {{&node.effective(), field}};
    while (!pending_.empty()) {
      const Place place = std::move(pending_.back());
      pending_.pop_back();
      if (!seen_.emplace(place.node, place.name, place.in_function).second) continue;
      FieldHint hint = place.in_function ? follow_value(place) : follow_field(place);
      hint.renumbered = place.renumbered;
      if (hint.source != Source::Unknown) return hint;
    }
    return {.levels = levels_};
  }

 private:
  // A field of the node's output, or a value within its function.
  struct Place {
    const NodeSetup* node;
    std::string name;
    bool in_function = false;
    bool renumbered = false;
  };

  const Producers* producers_of(const NodeSetup& node) {
    if (const auto known = producers_.find(&node); known != producers_.end()) return &known->second;
    const auto programs = function_of(node)->programs();
    return programs.empty() ? nullptr : &producers_.emplace(&node, programs.front()->explain()).first->second;
  }

  void go_upstream(const Place& place) {
    const NodeSetup& node = *place.node;
    for (const NodeSetup* input : node.branch ? std::vector{node.branch} : node.inputs)
      pending_.push_back({&input->effective(), place.name, false, place.renumbered});
  }

  FieldHint follow_field(const Place& place) {
    const NodeSetup& node = *place.node;
    if (place.name == "label") {
      if (std::vector<std::string> names = class_names(node); !names.empty())
        return {Source::Classes, std::move(names)};
    }
    if (node.descriptor->find("callable")) return {};  // Python may do anything
    if (node.descriptor->type != "map") {
      go_upstream(place);
    } else if (const Producers* graph = producers_of(node)) {
      const int field = find_field(*graph->explanation.output, place.name);
      if (field >= 0)
        pending_.push_back({&node, graph->explanation.traced.results[field], true, place.renumbered});
    }
    return {};
  }

  FieldHint follow_value(const Place& place) {
    const Producers& graph = *producers_of(*place.node);
    const auto found = graph.steps.find(place.name);
    if (found == graph.steps.end()) {
      if (find_field(*graph.explanation.input, place.name) >= 0) go_upstream(place);
      return {};
    }
    const auto [step, output] = found->second;
    const std::string& operation = step->operation;
    if (operation == "decode_mask") return {Source::Mask};
    if (operation == "decode_audio")
      return {.source = Source::Sound, .rate = qstring(step->attributes).section('=', 1).toInt()};
    if (operation == "mel_spectrogram") return {Source::Spectrogram};
    if (operation == "lookup") return {Source::Classes, vocabulary_at(*place.node, step->position)};
    if (operation == "size") return {};
    if (!levels_) levels_ = levels_after(graph, *step);

    const bool keeps_numbers = parse_dtype(operation) || operation == "where" || operation == "reshape";
    const auto follow = [&](const std::string& value) {
      pending_.push_back({place.node, value, true, place.renumbered || !keeps_numbers});
    };
    std::for_each(step->inputs.rbegin(), step->inputs.rend(), follow);  // so the first comes off first
    for (const ExplainedRegion& inner : step->regions)
      follow(inner.results[inner.results.size() - step->outputs.size() + output]);
    return {};
  }

  std::map<const NodeSetup*, Producers> producers_;
  std::set<std::tuple<const NodeSetup*, std::string, bool>> seen_;
  std::vector<Place> pending_;
  std::optional<Levels> levels_;
};

}  // namespace

const FieldHint& FieldHints::of(const std::string& field) const {
  static const FieldHint kNone;
  const auto found = fields.find(field);
  return found == fields.end() ? kNone : found->second;
}

FieldHints hints_of(const NodeSetup& node) {
  FieldHints hints{.batch_axes = batch_axes_of(node)};
  Search search;
  for (const Field& field : node.facts.signature ? *node.facts.signature : Signature())
    hints.fields[field.name] = search.from(node, field.name);
  return hints;
}

}  // namespace headrace::ui
