#include "advisor/sampling/graph_builder.h"

#include <algorithm>

#include "core/text.h"
#include "io/access_observer.h"
#include "runtime/host/machine.h"

namespace headrace::advisor {
namespace {

// How much longer a sleep takes than was asked for.
constexpr double kWakingSeconds = 90e-6;
constexpr size_t kMostFilesSized = 8;

bool decodes_images(const ExplainedRegion& region) {
  return std::any_of(region.nodes.begin(), region.nodes.end(), [](const ExplainedNode& node) {
    return node.operation.starts_with("decode_image") ||
           std::any_of(node.regions.begin(), node.regions.end(), decodes_images);
  });
}

double ratio(double amount, int64_t count) {
  return amount / static_cast<double>(std::max<int64_t>(count, 1));
}
Cost ratio(const Cost& cost, int64_t count) { return cost * ratio(1.0, count); }
double as_count(int64_t count) { return count == kEndless ? kForEver : static_cast<double>(count); }

bool has_fixed_size(const Field& field) {
  return field.type.dtype != DType::Bytes && field.type.shape.is_known();
}

double fixed_bytes(const SignaturePtr& signature) {
  double bytes = 0;
  for (const Field& field : signature ? *signature : Signature()) {
    if (has_fixed_size(field))
      bytes += static_cast<double>(field.type.shape.count()) * static_cast<double>(size_of(field.type.dtype));
  }
  return bytes;
}

// The files' size as stored, or 0 if that cannot be told.
double bytes_of_files(const NodeSetup& node, const Parameters& parameters) {
  const ParameterSpec* path = node.descriptor->find("path");
  if (path == nullptr || path->type != ParameterType::Files || !parameters.has("path")) return 0;
  try {
    const std::vector<NamedFile> files = parameters.files("path");
    const size_t sized = std::min(files.size(), kMostFilesSized);
    double bytes = 0;
    for (size_t file = 0; file < sized; ++file) {
      const int64_t size = file_status(files[file * files.size() / sized].path).size;
      bytes += static_cast<double>(size);
    }
    return ratio(bytes, static_cast<int64_t>(sized)) * static_cast<double>(files.size());
  } catch (const Error&) {
    return 0;
  }
}

class StageMaker {
 public:
  StageMaker(const NodeSetup& node, const NodeSample& sample, int threads, std::vector<std::string>& guesses)
      : node_(node),
        sample_(sample),
        parameters_(sample.with_item ? *sample.with_item : node.parameters),
        threads_(threads),
        guesses_(guesses),
        stage_{.id = node.id, .descriptor = node.descriptor, .node = &node} {}

  Stage make() {
    read_costs();
    read_bytes();
    read_sizes();
    if (node_.descriptor->find("num_parallel_calls") != nullptr)
      stage_.calls = static_cast<int>(number("num_parallel_calls", kAuto));
    stage_.function = traits_of(sample_.programs);
    stage_.fields_read = sample_.fields_read;
    // A stage that only hands it on may yet be moved, so the model works that out.
    stage_.random_access = node_.traits().input_access == InputAccess::Lost && sample_.random_access;
    const policy::MapSettings settings = map_settings(node_);
    stage_.fusable = settings.fusable;
    stage_.keeps_order = settings.keeps_order;
    stage_.skips_errors = settings.skips_errors;
    stage_.on_disk = stage_.role() == NodeRole::Cache && parameters_.has("path");
    stage_.on_gpu = node_.facts.on_gpu;
    return stage_;
  }

 private:
  bool is(std::string_view name, std::string_view word) const {
    return parameters_.has(name) && parameters_.text(name) == word;
  }
  double number(std::string_view name, double otherwise) const {
    const auto value = parameters_.optional_integer(name);
    return value ? static_cast<double>(*value) : otherwise;
  }

  void read_costs() {
    const NodeRole role = stage_.role();
    const bool by_output =
        role == NodeRole::Source || role == NodeRole::Interleave || role == NodeRole::Unbatch;
    stage_.each =
        ratio(sample_.first_chunks + sample_.later_chunks, by_output ? sample_.given : sample_.taken);
    Cost opening = sample_.opening;
    if (const int64_t later = sample_.given - sample_.given_first; role == NodeRole::Source && later > 0) {
      const Cost each = ratio(sample_.later_chunks, later);
      const Cost extra = sample_.first_chunks + each * -static_cast<double>(sample_.given_first);
      // A source that reads by blocks computes much for its first chunk, which is not a cost of opening.
      stage_.each = {stage_.each.cpu, extra.wait > 0 ? each.wait : stage_.each.wait};
      opening.wait += std::max(0.0, extra.wait);
    }
    stage_.opening = ratio(opening, sample_.passes);
  }

  void read_bytes() {
    stage_.deferred_bytes = sample_.deferred_bytes;
    stage_.prepared_bytes = static_cast<double>(node_.check_ledger->total_bytes());
    stage_.working_bytes = static_cast<double>(sample_.peak_bytes);
    stage_.chunk_elements = std::max(1.0, ratio(static_cast<double>(sample_.given), sample_.chunks));
    const bool by_row = stage_.role() == NodeRole::Batch;
    const SignaturePtr& signature = (by_row ? *node_.inputs.front() : node_).facts.signature;
    stage_.fixed_bytes = fixed_bytes(node_.facts.signature);
    if (signature && std::ranges::all_of(*signature, has_fixed_size)) {
      stage_.bytes = fixed_bytes(signature);
    } else if (sample_.given > 0) {
      stage_.bytes = ratio(sample_.bytes, by_row ? sample_.taken : sample_.given);
    } else if (node_.facts.count != 0 &&
               (stage_.role() == NodeRole::Source || stage_.role() == NodeRole::Map)) {
      guesses_.push_back(
          fmt::format("The sample saw no element of {}, so their size is left out.", node_.id));
    }
  }

  void read_sizes() {
    switch (stage_.role()) {
      case NodeRole::Source:
        return read_source();
      case NodeRole::Batch:
        stage_.size = parameters_.has("batch_sizes") ? mean_batch_size() : number("batch_size", 1);
        return;
      case NodeRole::Shuffle:
        stage_.size = is("method", "permutation") ? 1 : number("buffer_size", kForEver);
        if (const auto all = node_.inputs.front()->facts.count; parameters_.has("count") && all > 0)
          stage_.yield = number("count", 0) / static_cast<double>(*all);
        return;
      case NodeRole::Prefetch:
        stage_.size = number("buffer_size", kAuto);
        return;
      case NodeRole::Repeat:
      case NodeRole::Take:
        stage_.size = number("count", kForEver);
        return;
      case NodeRole::Skip:
        stage_.size = number("count", 0);
        return;
      case NodeRole::Interleave:
        stage_.size = number("cycle_length", 1);
        stage_.block_length = number("block_length", 1);
        return;
      case NodeRole::Filter:
      case NodeRole::Unbatch:
      case NodeRole::Subset:
      case NodeRole::Shard:
        return read_yield();
      case NodeRole::Map:
      case NodeRole::Zip:
      case NodeRole::Concatenate:
      case NodeRole::Mix:
      case NodeRole::Cache:
      case NodeRole::Consumer:
        return;
    }
  }

  double mean_batch_size() const {
    const std::vector<int64_t> sizes = parameters_.integers("batch_sizes");
    const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
    return std::clamp(ratio(static_cast<double>(sample_.taken), sample_.given), static_cast<double>(*least),
                      static_cast<double>(*most));
  }

  void read_yield() {
    const auto given = node_.facts.count;
    const auto taken = node_.inputs.front()->facts.count;
    if (given && taken && *taken != kEndless) {
      stage_.yield = ratio(static_cast<double>(*given), *taken);
    } else if (sample_.taken > 0) {
      // Some elements may get through even though none of the sample did.
      stage_.yield = ratio(std::max(static_cast<double>(sample_.given), 0.5), sample_.taken);
    }
  }

  void read_source() {
    if (node_.facts.count) {
      stage_.size = as_count(*node_.facts.count);
    } else if (sample_.whole_passes > 0) {
      stage_.size = ratio(static_cast<double>(sample_.given_in_whole_passes), sample_.whole_passes);
    } else {
      const double seen = ratio(static_cast<double>(sample_.given), sample_.passes);
      stage_.size =
          std::max({1.0, 2 * seen, stage_.bytes > 0 ? bytes_of_files(node_, parameters_) / stage_.bytes : 0});
      guesses_.push_back(fmt::format("The length of {} is not known. It is taken to be about {}.", node_.id,
                                     count_of(static_cast<int64_t>(stage_.size), "element")));
    }
    const ParameterSpec* path = node_.descriptor->find("path");
    const bool streams_files =
        path != nullptr && path->type == ParameterType::Files && !sample_.random_access;
    // Threads gain little until they have as much to parse as was parsed before they started.
    if (streams_files && node_.options->optimize &&
        stage_.size * stage_.bytes > 2 * policy::kBytesBeforeParsers)
      stage_.parsers = policy::parsers(threads_, !node_.items.empty());
  }

  const NodeSetup& node_;
  const NodeSample& sample_;
  const Parameters& parameters_;
  int threads_;
  std::vector<std::string>& guesses_;
  Stage stage_;
};

}  // namespace

FunctionTraits traits_of(const std::vector<std::shared_ptr<const Program>>& programs) {
  if (programs.empty()) return {};
  FunctionTraits traits{.known = true, .draws = false};
  std::set<std::string> changed;
  for (const auto& program : programs) {
    traits.draws = traits.draws || program->draws_random_numbers();
    traits.sleeps = traits.sleeps || program->waits();
    const Explanation explanation = program->explain();
    traits.decodes_images = traits.decodes_images || decodes_images(explanation.traced);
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

BuiltGraph build_graph(const CheckedPipeline& pipeline, const Plan& plan, const Sample& sample,
                       const RunOptions& run) {
  const WorkScope scope({current_work().control, {}, network_guard(plan.output().options->network)});
  const int64_t local_ranks = plan.output().options->local_ranks;
  BuiltGraph result;
  CostGraph& graph = result.graph;
  graph.threads = run.threads > 0 ? run.threads : default_threads(local_ranks);
  graph.cores = std::min(graph.threads, usable_cpus());
  std::map<const NodeSetup*, int> places;
  for (const NodeSetup* node : plan.nodes) {
    Stage stage = StageMaker(*node, sample.nodes.at(node), graph.threads, result.guesses).make();
    for (const NodeSetup* input : node->inputs) stage.inputs.push_back(places.at(&input->effective()));
    if (node->branch != nullptr) stage.branch = places.at(&node->branch->effective());
    graph.output = places[node] = static_cast<int>(graph.stages.size());
    graph.stages.push_back(std::move(stage));
  }
  for (const CheckedNode& checked : pipeline.nodes) {
    if (const auto place = places.find(checked.setup.get()); place != places.end())
      graph.stages[place->second].check_seconds = checked.check_seconds;
  }
  if (plan.consumer != nullptr) graph.consumer = plan.consumer->id;
  graph.step_seconds = plan.step_ms() > 0 ? plan.step_ms() / 1000 + kWakingSeconds : 0;
  graph.epochs = static_cast<double>(run.epochs.value_or(plan.epochs()));
  graph.limit = as_count(run.limit.value_or(kEndless));
  graph.memory_budget =
      static_cast<double>(run.memory_budget > 0 ? run.memory_budget : default_memory_budget(local_ranks));
  return result;
}

}  // namespace headrace::advisor
