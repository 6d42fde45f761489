#include "inspect/field_hints.h"

#include <algorithm>
#include <set>

#include "function/operations.h"
#include "function/program.h"
#include "nodes/transform/node_function.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

using Source = FieldHint::Source;

// A function's traced graph, to be read backwards.
struct TracedFunction {
  explicit TracedFunction(std::shared_ptr<const Program> traced)
      : program(std::move(traced)), graph(fn::traced_graph_of(*program)), producers(graph.types.size()) {
    fn::for_each_node(graph.body, [&](const fn::Node& node) {
      for (const fn::ValueId output : node.outputs) producers[output] = &node;
    });
  }

  // Empty unless the value is a constant of a few floats.
  std::vector<double> numbers(fn::ValueId value) const {
    const Tensor* tensor = producers[value] ? producers[value]->constant.get() : nullptr;
    if (!tensor || tensor->count() > 8) return {};
    const auto widened = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
    if (tensor->dtype() == DType::Float32) return widened(tensor->values<float>());
    return tensor->dtype() == DType::Float64 ? widened(tensor->values<double>()) : std::vector<double>();
  }

  std::shared_ptr<const Program> program;
  const fn::Graph& graph;
  std::vector<const fn::Node*> producers;  // by value; null for a parameter
};

bool computes(const fn::Node* step, fn::Scalar function) {
  const auto* operation = step ? step->as<fn::Elementwise>() : nullptr;
  return operation && operation->is(function);
}

std::vector<std::string> names_in(const Tensor& vocabulary) {
  std::vector<std::string> names(vocabulary.count());
  for (int64_t i = 0; i < vocabulary.count(); ++i) names[i] = fn::format_tensor(vocabulary.row(i));
  return names;
}

// What black and white become in a step that is `normalize`, or (x - mean) / std written out.
std::optional<Levels> levels_after(const TracedFunction& function, const fn::Node& step) {
  const fn::Node* before = step.inputs.empty() ? nullptr : function.producers[step.inputs[0]];
  std::vector<double> means, deviations;
  if (const auto* normalize = step.as<fn::Normalize>()) {
    means.assign(normalize->mean.begin(), normalize->mean.end());
    deviations.assign(normalize->deviation.begin(), normalize->deviation.end());
  } else if (computes(&step, fn::Scalar::Divide) && computes(before, fn::Scalar::Subtract)) {
    means = function.numbers(before->inputs[1]);
    deviations = function.numbers(step.inputs[1]);
  }
  if (means.empty() || deviations.empty()) return std::nullopt;
  const bool of_bytes = before && function.graph.types[step.inputs[0]].dtype == DType::UInt8;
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
      if (!seen_.emplace(place.node, place.name, place.value).second) continue;
      FieldHint hint = place.value ? follow_value(place) : follow_field(place);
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
    std::optional<fn::ValueId> value;
    bool renumbered = false;
  };

  const TracedFunction* function_in(const NodeSetup& node) {
    const auto programs = function_of(node)->programs();
    return programs.empty() ? nullptr : &functions_.try_emplace(&node, programs.front()).first->second;
  }

  void go_upstream(const Place& place, const std::string& field) {
    const NodeSetup& node = *place.node;
    for (const NodeSetup* input : node.branch ? std::vector{node.branch} : node.inputs)
      pending_.push_back({&input->effective(), field, {}, place.renumbered});
  }

  FieldHint follow_field(const Place& place) {
    const NodeSetup& node = *place.node;
    if (place.name == "label" || place.name == "labels") {
      if (std::vector<std::string> names = node.facts.source.class_names; !names.empty())
        return {Source::Classes, std::move(names)};
    }
    if (node.runs_python()) return {};  // Python may do anything
    if (!node.is(NodeRole::Map)) {
      go_upstream(place, place.name);
    } else if (const TracedFunction* function = function_in(node)) {
      const int field = find_field(*function->program->output(), place.name);
      if (field >= 0) pending_.push_back({&node, {}, function->graph.body.results[field], place.renumbered});
    }
    return {};
  }

  FieldHint follow_value(const Place& place) {
    const TracedFunction& function = *function_in(*place.node);
    const fn::Node* step = function.producers[*place.value];
    if (!step) {
      const Signature& fields = fn::input_of(*function.program);
      for (size_t i = 0; i < fields.size(); ++i) {
        if (function.graph.body.parameters[i] == place.value) go_upstream(place, fields[i].name);
      }
      return {};
    }
    if (step->as<fn::DecodeMask>()) return {Source::Mask};
    if (step->as<fn::DecodeVideo>()) return {.source = Source::Clip, .levels = levels_};
    if (const auto* decode = step->as<fn::DecodeAudio>())
      return {.source = Source::Sound, .rate = decode->rate.value_or(0)};
    if (const auto* tokenize = step->as<fn::Tokenize>())
      return {.source = Source::Tokens, .tokenizer = {function.program, tokenize}};
    if (step->as<fn::MelSpectrogram>()) return {Source::Spectrogram};
    if (const auto* lookup = step->as<fn::Lookup>())
      return {Source::Classes, lookup->from_dict ? std::vector<std::string>() : names_in(lookup->vocabulary)};
    if (step->as<fn::SizeOf>() || step->as<fn::ImageSize>()) return {};
    if (!levels_) levels_ = levels_after(function, *step);
    const bool keeps_numbers = computes(step, fn::Scalar::Cast) || computes(step, fn::Scalar::Where) ||
                               step->as<fn::Reshape>() || step->as<fn::VisibleRows>() ||
                               step->as<fn::Concatenate>() || step->as<fn::Index>();
    const auto follow = [&](fn::ValueId value) {
      pending_.push_back({place.node, {}, value, place.renumbered || !keeps_numbers});
    };
    std::for_each(step->inputs.rbegin(), step->inputs.rend(), follow);  // so the first is searched first
    const auto from_end = step->outputs.end() - std::ranges::find(step->outputs, *place.value);
    for (const fn::Region& inner : step->regions) follow(*(inner.results.end() - from_end));
    return {};
  }

  std::map<const NodeSetup*, TracedFunction> functions_;
  std::set<std::tuple<const NodeSetup*, std::string, std::optional<fn::ValueId>>> seen_;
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
  for (const NodeSetup* each : upstream_of(node)) {
    if (each->descriptor->find("pad_value") != nullptr && each->is(NodeRole::Batch))
      hints.pad_value =
          each->parameters.has("pad_value") ? each->parameters.value("pad_value") : Value::scalar("0");
  }
  Search search;
  for (const Field& field : node.facts.signature ? *node.facts.signature : Signature())
    hints.fields[field.name] = search.from(node, field.name);
  return hints;
}

std::vector<std::string> class_names_of(const NodeSetup& node, const std::string& field) {
  FieldHint hint = Search().from(node, field);
  return hint.renumbered ? std::vector<std::string>() : std::move(hint.names);
}

}  // namespace headrace
