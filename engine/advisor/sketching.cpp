#include "advisor/sketching.h"

#include <algorithm>

#include "core/text.h"
#include "io/witness.h"
#include "nodes/batch_axes.h"
#include "runtime/machine.h"

namespace headrace::advisor {
namespace {

// By how much a timer overshoots.
constexpr double kWakingSeconds = 90e-6;
// Shorter passes are parsed on the reader's thread.
constexpr double kBytesParsedInParallel = 2 << 20;
constexpr size_t kMostFilesSized = 8;

Role role_of(const NodeSetup& node) {
  static const std::map<std::string_view, Role> kRoles{
      {"map", Role::Map},         {"python_map", Role::Map},
      {"filter", Role::Filter},   {"unbatch", Role::Unbatch},
      {"shuffle", Role::Shuffle}, {"repeat", Role::Repeat},
      {"take", Role::Take},       {"skip", Role::Skip},
      {"cache", Role::Cache},     {"prefetch", Role::Prefetch},
      {"zip", Role::Zip},         {"interleave", Role::Interleave},
      {"mix", Role::Mix},         {"concatenate", Role::Concatenate}};
  if (node.inputs.empty()) return Role::Source;
  if (is_batch(node.descriptor->type)) return Role::Batch;
  const auto found = kRoles.find(node.descriptor->type);
  return found == kRoles.end() ? Role::Other : found->second;
}

double ratio(double amount, int64_t count) {
  return amount / static_cast<double>(std::max<int64_t>(count, 1));
}
Cost ratio(const Cost& cost, int64_t count) { return cost * ratio(1.0, count); }
double as_count(int64_t count) { return count == kEndless ? kForEver : static_cast<double>(count); }

// Nothing where a size differs between elements.
std::optional<double> static_bytes(const SignaturePtr& signature) {
  if (!signature) return std::nullopt;
  double bytes = 0;
  for (const Field& field : *signature) {
    if (field.type.dtype == DType::Bytes || !field.type.shape.is_known()) return std::nullopt;
    bytes += static_cast<double>(field.type.shape.count()) * static_cast<double>(size_of(field.type.dtype));
  }
  return bytes;
}

// As stored; 0 if that cannot be told.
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
  StageMaker(const NodeSetup& node, const NodeSample& sample, std::vector<std::string>& guesses)
      : node_(node),
        sample_(sample),
        parameters_(sample.with_item ? *sample.with_item : node.parameters),
        guesses_(guesses),
        stage_{.id = node.id, .role = role_of(node), .node = &node} {}

  Stage make() {
    read_costs();
    read_bytes();
    read_sizes();
    if (node_.descriptor->find("num_parallel_calls") != nullptr)
      stage_.calls = static_cast<int>(number("num_parallel_calls", kAuto));
    if (parameters_.has("fn")) stage_.function = traits_of(parameters_.text("fn"), sample_.programs);
    stage_.addressable = sample_.addressable;
    stage_.skips_errors = is("on_error", "skip");
    stage_.on_disk = stage_.role == Role::Cache && parameters_.has("path");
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
    const Role role = stage_.role;
    const bool by_output = role == Role::Source || role == Role::Interleave || role == Role::Unbatch;
    stage_.each =
        ratio(sample_.first_chunks + sample_.later_chunks, by_output ? sample_.given : sample_.taken);
    Cost opening = sample_.opening;
    if (const int64_t later = sample_.given - sample_.given_first; role == Role::Source && later > 0) {
      const Cost each = ratio(sample_.later_chunks, later);
      const Cost extra = sample_.first_chunks + each * -static_cast<double>(sample_.given_first);
      // One that reads by blocks does much of its work for the first chunk, and that is not an opening.
      stage_.each = {stage_.each.cpu, extra.wait > 0 ? each.wait : stage_.each.wait};
      opening.wait += std::max(0.0, extra.wait);
    }
    stage_.opening = ratio(opening, sample_.passes);
  }

  void read_bytes() {
    stage_.deferred_bytes = sample_.deferred_bytes;
    stage_.working_bytes = static_cast<double>(sample_.peak_bytes);
    stage_.chunk_elements = std::max(1.0, ratio(static_cast<double>(sample_.given), sample_.chunks));
    const bool by_row = stage_.role == Role::Batch;
    if (const auto known = static_bytes((by_row ? *node_.inputs.front() : node_).facts.signature)) {
      stage_.bytes = *known;
    } else if (sample_.given > 0) {
      stage_.bytes = ratio(sample_.bytes, by_row ? sample_.taken : sample_.given);
    } else if (node_.facts.count != 0 && (stage_.role == Role::Source || stage_.role == Role::Map)) {
      guesses_.push_back(
          fmt::format("The sample saw no element of {}, so their size is left out.", node_.id));
    }
  }

  void read_sizes() {
    switch (stage_.role) {
      case Role::Source:
        return read_source();
      case Role::Batch:
        stage_.size = parameters_.has("batch_sizes") ? mean_batch_size() : number("batch_size", 1);
        return;
      case Role::Shuffle:
        stage_.size = is("method", "permutation") ? 1 : number("buffer_size", kForEver);
        return;
      case Role::Prefetch:
        stage_.size = number("buffer_size", kAuto);
        return;
      case Role::Repeat:
      case Role::Take:
        stage_.size = number("count", kForEver);
        return;
      case Role::Skip:
        stage_.size = number("count", 0);
        return;
      case Role::Interleave:
        stage_.size = number("cycle_length", 1);
        stage_.block_length = number("block_length", 1);
        return;
      case Role::Filter:
      case Role::Unbatch:
      case Role::Other:
        return read_yield();
      default:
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
      // That none of the sample got through does not show that none will.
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
    const bool streams_files = path != nullptr && path->type == ParameterType::Files && !sample_.addressable;
    stage_.parses_in_parallel =
        streams_files && node_.options->optimize && stage_.size * stage_.bytes > kBytesParsedInParallel;
  }

  const NodeSetup& node_;
  const NodeSample& sample_;
  const Parameters& parameters_;
  std::vector<std::string>& guesses_;
  Stage stage_;
};

}  // namespace

bool reads_records(const NodeSetup& node) {
  static const std::set<std::string_view> kTypes{"text_lines", "csv",      "jsonl",
                                                 "parquet",    "tfrecord", "webdataset"};
  return kTypes.contains(node.descriptor->type);
}

int64_t epochs_of(const Plan& plan, const RunOptions& run) {
  return run.epochs.value_or(plan.consumer != nullptr ? plan.consumer->parameters.integer("epochs") : 1);
}

Sketched make_sketch(const CheckedPipeline& pipeline, const Plan& plan, const Sample& sample,
                     const RunOptions& run) {
  const WorkScope scope({current_work().control, {}, network_guard(plan.output().options->network)});
  Sketched result;
  Sketch& sketch = result.sketch;
  std::map<const NodeSetup*, int> places;
  for (const NodeSetup* node : plan.nodes) {
    Stage stage = StageMaker(*node, sample.nodes.at(node), result.guesses).make();
    for (const NodeSetup* input : node->inputs) stage.inputs.push_back(places.at(&input->effective()));
    if (node->branch != nullptr) stage.branch = places.at(&node->branch->effective());
    sketch.output = places[node] = static_cast<int>(sketch.stages.size());
    sketch.stages.push_back(std::move(stage));
  }
  for (const CheckedNode& checked : pipeline.nodes) {
    if (const auto place = places.find(checked.setup.get()); place != places.end())
      sketch.stages[place->second].check_seconds = checked.check_seconds;
  }
  if (plan.consumer != nullptr) {
    sketch.consumer = plan.consumer->id;
    const double step_ms = plan.consumer->parameters.number("step_ms");
    sketch.step_seconds = step_ms > 0 ? step_ms / 1000 + kWakingSeconds : 0;
  }
  sketch.epochs = static_cast<double>(epochs_of(plan, run));
  sketch.limit = as_count(run.limit.value_or(kEndless));
  sketch.cores = run.threads > 0 ? std::min(run.threads, usable_cpus()) : default_threads();
  sketch.memory_budget =
      static_cast<double>(run.memory_budget > 0 ? run.memory_budget : default_memory_budget());
  return result;
}

}  // namespace headrace::advisor
