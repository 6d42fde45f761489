#include "advisor/sketch.h"

#include <algorithm>
#include <cmath>

#include "function/syntax/parser.h"
#include "pipeline/training_warnings.h"

namespace headrace::advisor {
namespace {

bool decodes_images(const ExplainedRegion& region) {
  return std::any_of(region.nodes.begin(), region.nodes.end(), [](const ExplainedNode& node) {
    return node.operation.starts_with("decode_image") ||
           std::any_of(node.regions.begin(), node.regions.end(), decodes_images);
  });
}

void note_taken(const fn::Definition& function, const Signature& input, std::set<std::string>& taken) {
  // It sees whatever fields there are, and no map passes on one of this name.
  if (!function.rest.empty()) taken.insert("**");
  if (input.size() == 1) {
    taken.insert(input.front().name);
    return;
  }
  // One that is left to its default here would take a field of its name further upstream.
  for (const fn::Parameter& parameter : function.parameters) taken.insert(parameter.name);
}

void visit(const Sketch& sketch, int place, std::vector<bool>& seen, std::vector<int>& order) {
  if (place < 0 || seen[place]) return;
  seen[place] = true;
  for (const int input : sketch.stages[place].inputs) visit(sketch, input, seen, order);
  visit(sketch, sketch.stages[place].branch, seen, order);
  order.push_back(place);
}

// Zero times for ever is zero.
double product(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

double count_of(const Stage& stage, const std::vector<Output>& outputs, double Output::*count) {
  if (stage.role == Role::Source) return stage.size;
  double taken = outputs[stage.inputs.front()].*count;
  for (size_t index = 1; index < stage.inputs.size(); ++index) {
    const double other = outputs[stage.inputs[index]].*count;
    taken = stage.role == Role::Zip ? std::min(taken, other) : taken + other;
  }
  switch (stage.role) {
    case Role::Batch:
      return std::ceil(taken / stage.size);
    case Role::Repeat:
      if (count == &Output::distinct_count) return taken;
      return product(taken, count == &Output::bounded_count && stage.size == kForEver ? kPassesOfEndlessRepeat
                                                                                      : stage.size);
    case Role::Take:
      // What is taken from an endless input has an end of its own.
      return outputs[stage.inputs.front()].count == kForEver && count == &Output::bounded_count
                 ? stage.size
                 : std::min(taken, stage.size);
    case Role::Skip:
      return std::max(0.0, taken - stage.size);
    case Role::Interleave:
      return product(taken, outputs[stage.branch].*count);
    default:
      return product(taken, stage.yield);
  }
}

void work_out_bytes(const Stage& stage, const std::vector<Output>& outputs, Output& output) {
  const auto taken = [&](double Output::*bytes) {
    double sum = 0;
    for (const int input : stage.inputs) sum += outputs[input].*bytes;
    return stage.role == Role::Zip ? sum : sum / static_cast<double>(stage.inputs.size());
  };
  switch (stage.role) {
    case Role::Source:
    case Role::Map:
    case Role::Unbatch:
      output.bytes = stage.bytes;
      output.loaded_bytes = stage.bytes + stage.deferred_bytes;
      break;
    case Role::Batch:
      output.bytes = output.loaded_bytes = stage.bytes * std::min(stage.size, taken(&Output::count));
      break;
    case Role::Cache:
      output.bytes = output.loaded_bytes = taken(&Output::loaded_bytes);
      break;
    case Role::Interleave:
      output.bytes = outputs[stage.branch].bytes;
      output.loaded_bytes = outputs[stage.branch].loaded_bytes;
      break;
    default:
      output.bytes = taken(&Output::bytes);
      output.loaded_bytes = taken(&Output::loaded_bytes);
  }
}

bool adds_variety(const Stage& stage) {
  if (stage.role == Role::Shuffle || stage.role == Role::Mix) return true;
  if ((stage.role == Role::Map || stage.role == Role::Filter) && stage.function.draws) return true;
  if (stage.node == nullptr) return false;
  const Parameters& parameters = stage.node->parameters;
  return stage.node->descriptor->type.starts_with("python_") || gives_up_order(parameters);
}

}  // namespace

FunctionTraits traits_of(std::string_view source,
                         const std::vector<std::shared_ptr<const Program>>& programs) {
  if (programs.empty()) return {};
  FunctionTraits traits{.known = true, .draws = false};
  const auto function = fn::parse_module(source).back().parts[0].definition;
  std::set<std::string> changed;
  for (const auto& program : programs) {
    traits.draws = traits.draws || program->draws_random_numbers();
    const Explanation explanation = program->explain();
    traits.decodes_images = traits.decodes_images || decodes_images(explanation.traced);
    note_taken(*function, *explanation.input, traits.takes);
    // A lone parameter after this function might not find its field before it.
    if (explanation.output->size() == 1 && explanation.input->size() > 1)
      changed.insert(explanation.output->front().name);
    const size_t results = std::min(explanation.output->size(), explanation.traced.results.size());
    for (size_t field = 0; field < results; ++field) {
      const std::string& name = (*explanation.output)[field].name;
      (explanation.traced.results[field] == name ? traits.passes : changed).insert(name);
    }
  }
  std::erase_if(traits.passes, [&](const std::string& name) { return changed.contains(name); });
  return traits;
}

std::vector<int> Sketch::order() const {
  std::vector<bool> seen(stages.size());
  std::vector<int> order;
  visit(*this, output, seen, order);
  return order;
}

int Sketch::next_after(int stage) const {
  int reader = -1;
  for (int place = 0; place < std::ssize(stages); ++place) {
    const Stage& other = stages[place];
    if (other.branch != stage && std::count(other.inputs.begin(), other.inputs.end(), stage) == 0) continue;
    if (reader >= 0 || other.inputs.size() > 1 || other.branch >= 0) return -1;
    reader = place;
  }
  return reader;
}

std::vector<Output> outputs_of(const Sketch& sketch) {
  std::vector<Output> outputs(sketch.stages.size());
  for (const int place : sketch.order()) {
    const Stage& stage = sketch.stages[place];
    Output& output = outputs[place];
    for (const auto count : {&Output::count, &Output::bounded_count, &Output::distinct_count})
      output.*count = count_of(stage, outputs, count);
    if (output.count < kForEver) output.bounded_count = output.count;
    work_out_bytes(stage, outputs, output);
    output.varies = adds_variety(stage);
    output.has_empty_cache = stage.role == Role::Cache && !stage.filled;
    const auto inherit = [&](int from) {
      output.varies = output.varies || outputs[from].varies;
      output.has_empty_cache = output.has_empty_cache || outputs[from].has_empty_cache;
    };
    const auto hands_on = [&](bool Output::*addressable) {
      const Role role = stage.role;
      return (role == Role::Take || role == Role::Skip || role == Role::Concatenate || role == Role::Other) &&
             std::all_of(stage.inputs.begin(), stage.inputs.end(),
                         [&](int input) { return outputs[input].*addressable; });
    };
    output.addressable = stage.addressable || stage.filled || hands_on(&Output::addressable);
    output.addressable_again =
        stage.addressable || stage.role == Role::Cache || hands_on(&Output::addressable_again);
    std::for_each(stage.inputs.begin(), stage.inputs.end(), inherit);
    if (stage.branch >= 0) inherit(stage.branch);
  }
  return outputs;
}

bool is_fused(const Stage& input, const Stage& stage) {
  const auto fuses = [](const Stage& each) {
    return each.role == Role::Map && (each.node == nullptr || each.node->descriptor->absorbs != nullptr);
  };
  return fuses(input) && fuses(stage) && input.calls == stage.calls && !input.skips_errors &&
         input.on_gpu == stage.on_gpu;
}

}  // namespace headrace::advisor
