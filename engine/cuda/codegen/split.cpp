
#include <algorithm>

#include "core/text.h"
#include "cuda/codegen/write_steps.h"
#include "function/image/image_chain.h"
#include "function/ops/effects.h"
#include "function/ops/layout.h"
#include "function/program.h"

namespace headrace::cuda {
namespace {

using fn::Graph;

// With more steps than this, NVRTC takes tens of seconds.
constexpr int64_t kMostSteps = 2000;
// A kernel's parameters must fit in 4 KiB.
constexpr int64_t kMostOutputs = 400;

const fn::Recipe* decoding_recipe(const Node& node) {
  const auto* chain = node.as<fn::ImageChain>();
  return chain != nullptr && chain->recipe().decoding ? &chain->recipe() : nullptr;
}

// Whether the node, or any inside it, passes the test.
template <typename Test>
bool contains(const Node& node, Test test) {
  bool found = test(node);
  for (const fn::Region& region : node.regions)
    fn::for_each_node(region, [&](const Node& inner) { found = found || test(inner); });
  return found;
}

// The reason that the node cannot run on the GPU at any size, or empty if there is none.
std::string reason_for_cpu(const Graph& graph, const Node& node, bool inside) {
  if (node.constant) return {};
  const auto is_text = [&](ValueId value) { return graph.types[value].dtype == DType::Bytes; };
  if (const fn::Recipe* recipe = decoding_recipe(node)) {
    if (inside || (recipe->links.empty() && !recipe->normalize)) return "it decodes a whole image";
    if (const auto& options = recipe->decoding->options; options.channels == 0 || options.dtype)
      return "it decodes with dtype, or with channels=None";
    return {};
  }
  if (node.as<fn::Fail>() != nullptr) return "it always fails";
  if (is_visible_effect(node)) return "it has an effect";
  for (const fn::Region& region : node.regions) {
    if (node.kind == fn::NodeKind::If && only_fails(region)) continue;
    for (const Node& inner : region.nodes) {
      if (!reason_for_cpu(graph, inner, true).empty())
        return fmt::format("{} inside it needs the CPU", fn::name_of(inner));
    }
  }
  const bool text = std::any_of(node.inputs.begin(), node.inputs.end(), is_text) ||
                    std::any_of(node.outputs.begin(), node.outputs.end(), is_text);
  return text ? "it works on bytes" : "";
}

class Splitter {
 public:
  explicit Splitter(std::shared_ptr<const Program> program)
      : program_(std::move(program)),
        graph_(fn::graph_of(*program_)),
        nodes_(graph_.body.nodes),
        producers_(graph_.types.size(), -1),
        reasons_(nodes_.size()) {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].constant) continue;
      steps_.push_back(i);
      for (const ValueId output : nodes_[i].outputs) producers_[output] = static_cast<int>(i);
    }
    sources_.resize(nodes_.size());
    for (const size_t step : steps_) {
      std::vector<ValueId> values = fn::captured_values(nodes_[step]);
      values.insert(values.end(), nodes_[step].inputs.begin(), nodes_[step].inputs.end());
      for (const ValueId value : values) {
        if (producers_[value] >= 0) sources_[step].push_back(producers_[value]);
      }
    }
  }

  Blueprint run() {
    for (const size_t step : steps_) reasons_[step] = reason_for_cpu(graph_, nodes_[step], false);
    keep_failures_before_effects();
    keep_sources();
    keep_all_if_past_limits();
    for (;;) {
      keep_sources();
      keep_checks();
      Blueprint blueprint{.program = program_};
      if (!attempt(blueprint)) continue;
      for (const size_t step : steps_) blueprint.placements.push_back(placement_of(step));
      return blueprint;
    }
  }

 private:
  bool on_gpu(size_t step) const { return reasons_[step].empty(); }
  void keep(size_t step, std::string reason) {
    if (on_gpu(step)) reasons_[step] = std::move(reason);
  }

  std::string named(size_t step) const {
    return fmt::format("{} on line {}", fn::name_of(nodes_[step]), nodes_[step].position.line);
  }

  bool can_fail(size_t step) const {
    return contains(nodes_[step], [&](const Node& node) {
      return node.operation && node.operation->can_fail(graph_.types_of(node.inputs));
    });
  }

  void keep_failures_before_effects() {
    std::optional<size_t> effect;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      if (contains(nodes_[*step], is_visible_effect)) {
        effect = *step;
      } else if (effect && can_fail(*step)) {
        keep(*step, fmt::format("an element that fails here must not reach {}", named(*effect)));
      }
    }
  }

  void keep_sources() {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      if (on_gpu(*step)) continue;
      for (const size_t source : sources_[*step]) {
        if (on_gpu(source)) keep(source, fmt::format("{} needs it on the CPU", named(*step)));
      }
    }
  }

  void keep_all_if_past_limits() {
    int64_t count = 0;
    for (const size_t step : steps_) {
      if (!on_gpu(step)) continue;
      ++count;
      for (const fn::Region& region : nodes_[step].regions)
        fn::for_each_node(region, [&](const Node&) { ++count; });
    }
    const auto is_computed = [&](ValueId result) {
      return producers_[result] >= 0 && on_gpu(producers_[result]);
    };
    const std::vector<ValueId>& results = graph_.body.results;
    std::string reason;
    if (std::count_if(results.begin(), results.end(), is_computed) > kMostOutputs)
      reason = fmt::format("the function computes more than {} fields", kMostOutputs);
    if (count > kMostSteps)
      reason = fmt::format("the function has more than {} steps", format_count(kMostSteps));
    if (fn::is_eager(*program_))
      std::fill(reasons_.begin(), reasons_.end(), "--eager runs statements one by one");
    for (const size_t step : steps_) keep(step, reason);
  }

  // A check on the GPU makes each batch wait for its flags, so values that the CPU has are checked there.
  void keep_checks() {
    std::vector<bool> feeds_result(nodes_.size());
    for (const ValueId result : graph_.body.results) {
      if (producers_[result] >= 0) feeds_result[producers_[result]] = true;
    }
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      for (const size_t source : sources_[*step])
        feeds_result[source] = feeds_result[source] || feeds_result[*step];
    }
    for (const size_t step : steps_) {
      if (std::any_of(sources_[step].begin(), sources_[step].end(),
                      [&](size_t source) { return on_gpu(source); }))
        continue;
      if (nodes_[step].as<fn::SizeOf>() != nullptr) keep(step, "the CPU knows the size");
      if (nodes_[step].as<fn::Require>() != nullptr || !feeds_result[step])
        keep(step, "it only checks values that the CPU has");
    }
  }

  // Writes the kernels. Returns false when a step turns out to need the CPU.
  bool attempt(Blueprint& blueprint) {
    if (std::none_of(steps_.begin(), steps_.end(), [&](size_t step) { return on_gpu(step); })) return true;
    KernelWriter writer(graph_, blueprint);
    bool gpu_can_fail = false;
    for (const size_t step : steps_) {
      if (!on_gpu(step)) {
        blueprint.cpu_part_fails_early |= gpu_can_fail && can_fail(step);
        continue;
      }
      gpu_can_fail |= can_fail(step);
      try {
        write_node(writer, nodes_[step]);
      } catch (const Unsupported& unsupported) {
        if (unsupported.needed >= 0 && producers_[unsupported.needed] >= 0) {
          keep(producers_[unsupported.needed],
               fmt::format("it decides a size or a setting for {}", named(step)));
        } else {
          keep(step, unsupported.reason);
        }
        return false;
      }
    }
    add_programs(writer.finish(), blueprint);
    blueprint.read_on_cpu = fields_read_on_cpu(writer.read_on_host());
    return true;
  }

  // `read` starts as what the host steps read.
  std::vector<bool> fields_read_on_cpu(std::vector<ValueId> read) const {
    for (const size_t step : steps_) {
      if (on_gpu(step) || nodes_[step].as<fn::SizeOf>() != nullptr) continue;
      std::ranges::copy(nodes_[step].inputs, std::back_inserter(read));
      std::ranges::copy(fn::captured_values(nodes_[step]), std::back_inserter(read));
    }
    std::vector<bool> fields(graph_.body.parameters.size());
    for (size_t field = 0; field < fields.size(); ++field)
      fields[field] = std::ranges::find(read, graph_.body.parameters[field]) != read.end();
    return fields;
  }

  void add_programs(const std::vector<ValueId>& crossing, Blueprint& blueprint) const {
    Graph part{graph_.types, {.parameters = graph_.body.parameters, .results = crossing}};
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].constant || !on_gpu(i)) part.body.nodes.push_back(nodes_[i]);
    }
    Signature fields;
    for (const ValueId value : crossing) fields.push_back({KernelWriter::name(value), graph_.types[value]});
    blueprint.cpu_part = fn::compile_part(*program_, std::move(part), make_signature(std::move(fields)));
    blueprint.without_effects = fn::without_effects(*program_);
  }

  Placement placement_of(size_t step) const {
    const Node& node = nodes_[step];
    Placement placement{std::string(fn::name_of(node)), node.position, Placement::Place::Cpu, reasons_[step]};
    if (!on_gpu(step)) return placement;
    placement.place = Placement::Place::Gpu;
    if (decoding_recipe(node) != nullptr) {
      placement.place = Placement::Place::Both;
      placement.reason = "only the pixels that it reads are decoded, and they cross as uint8";
    }
    return placement;
  }

  std::shared_ptr<const Program> program_;
  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<size_t> steps_;                 // the nodes other than constants
  std::vector<int> producers_;                // by value; -1 unless a step gives it
  std::vector<std::vector<size_t>> sources_;  // by node: the steps that it reads
  std::vector<std::string> reasons_;          // by node: why it stays on the CPU, if it does
};

}  // namespace

Blueprint split(std::shared_ptr<const Program> program) { return Splitter(std::move(program)).run(); }

}  // namespace headrace::cuda
