#include "advisor/sample.h"

#include <algorithm>

#include "io/witness.h"
#include "nodes/batch_axes.h"
#include "nodes/node_function.h"
#include "nodes/python_node.h"
#include "pipeline/training_warnings.h"
#include "runtime/deadline.h"
#include "runtime/error_skipping.h"
#include "runtime/loading_stream.h"
#include "runtime/machine.h"
#include "runtime/measured_stream.h"
#include "runtime/skip_log.h"

namespace headrace::advisor {
namespace {

// Shares of the sample's time.
constexpr double kGatheringShare = 0.4;
constexpr double kCountingShare = 0.25;
constexpr double kLeastShare = 0.15;
constexpr double kSizingShare = 0.1;
constexpr double kOverrun = 3;

constexpr int64_t kMostGatheredBytes = 128 << 20;
constexpr size_t kMostKeptChunks = 48;
constexpr size_t kMostKeptBytes = 32 << 20;
constexpr int64_t kMostFilesSized = 64;

// What takes the overlap out of a node, and keeps it from passing over what the sample is to see.
std::map<std::string, std::string> changes_for(const NodeSetup& node) {
  std::map<std::string, std::string> changes;
  if (node.descriptor->find("num_parallel_calls") != nullptr) changes["num_parallel_calls"] = "1";
  if (node.descriptor->find("device") != nullptr) changes["device"] = "cpu";
  if (node.descriptor->type == "skip") changes["count"] = "0";
  return changes;
}

class Sampler : public StreamFactory {
 public:
  Sampler(const Plan& plan, const SampleOptions& options)
      : plan_(plan),
        options_(options),
        profile_(profiled_nodes(plan), false),
        run_(profile_, 1, usable_memory() / 2, plan.output().options->optimize) {
    for (const NodeSetup* node : plan.nodes) {
      Probe& probe = probes_[node->id] = {node, static_cast<int>(probes_.size())};
      // A source keeps its state, which holds its listing.
      if (!node->inputs.empty())
        probe.variant = std::make_unique<NodeSetup>(variant_of(*node, changes_for(*node)));
    }
  }

  Sample take(const std::stop_token& stop) {
    Sample sample;
    const Deadline deadline(kOverrun * options_.seconds, stop);
    StopControl control(deadline.token());
    const WorkScope scope({&control, spare_account(), network_guard(plan_.output().options->network)});
    SkipLog skips;
    const SkipLog::Collector collector(skips);
    try {
      trace_functions();
      profile_.start(1, std::nullopt, 1, 0);
      read_output(sample);
      note_peaks();
      count_sources();
    } catch (const Cancelled&) {
      if (stop.stop_requested()) throw;
      note_peaks();
    } catch (const Error& error) {
      sample.failure = error.problem;
    }
    for (auto& [id, probe] : probes_) {
      if (has_function(probe)) probe.sample.programs = function_of(*probe.variant)->programs();
      sample.nodes.emplace(probe.node, std::move(probe.sample));
    }
    return sample;
  }

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override {
    return std::make_unique<ProbedStream>(*this, probes_.at(node.effective().id), request);
  }
  NodeContext context(const NodeSetup& node) override { return {&run_, probes_.at(node.id).index}; }
  bool absorbs_input(const NodeSetup& /*node*/) const override { return false; }
  uint64_t seed() const override { return options_.seed; }

 private:
  struct Probe {
    const NodeSetup* node = nullptr;
    int index = 0;
    std::unique_ptr<NodeSetup> variant;
    NodeSample sample;
    std::optional<PassRequest> first_request;
    size_t kept_bytes = 0;
    int64_t files_sized = 0;

    const std::string& type() const { return node->descriptor->type; }
  };

  // One call of a node's stream. The time is its own until a call inside it begins.
  class Turn {
   public:
    Turn(Sampler& sampler, Probe& probe, Cost& cost)
        : probe(probe), began(sampler.now()), reader(sampler.turn_), sampler_(sampler), cost_(cost) {
      sampler_.hand_over(this);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { sampler_.hand_over(reader); }

    void charge(const Cost& cost) { cost_ += cost; }

    Probe& probe;
    const double began;
    Turn* const reader;

   private:
    Sampler& sampler_;
    Cost& cost_;
  };

  class ProbedStream : public Stream {
   public:
    ProbedStream(Sampler& sampler, Probe& probe, PassRequest request)
        : sampler_(sampler), probe_(probe), request_(std::move(request)) {}

    Chunk next(int64_t most) override {
      if (ended_) return {};
      const int64_t cuts_before = sampler_.cuts_;
      if (given_ > 0 && (padding_ || sampler_.has_gathered_enough(first_given_at_))) return cut_short();
      Chunk chunk = read([&] { return stream_->next(most); });
      whole_ = whole_ && sampler_.cuts_ == cuts_before;
      ended_ = chunk.empty();
      if (ended_ && whole_) {
        ++probe_.sample.whole_passes;
        probe_.sample.given_in_whole_passes += given_;
      }
      return chunk;
    }

    std::optional<int64_t> addressable_size() override {
      start();
      const Turn turn(sampler_, probe_, probe_.sample.opening);
      return stream_->addressable_size();
    }

    Selection narrow(const Selection& wanted) override {
      start();
      whole_ = whole_ && wanted == Selection::everything();
      const Turn turn(sampler_, probe_, probe_.sample.opening);
      return stream_->narrow(wanted);
    }

    Chunk fetch(std::span<const int64_t> positions) override {
      return read([&] { return stream_->fetch(positions); });
    }

   private:
    void start() {
      if (stream_) return;
      const Turn turn(sampler_, probe_, probe_.sample.opening);

      stream_ = sampler_.open_measured(probe_, request_);
      if (!probe_.variant) probe_.sample.addressable = stream_->addressable_size().has_value();
    }

    template <typename Read>
    Chunk read(Read action) {
      start();
      NodeSample& sample = probe_.sample;
      Chunk chunk;
      {
        const Turn turn(sampler_, probe_, given_ == 0 ? sample.first_chunks : sample.later_chunks);
        chunk = action();
      }
      if (chunk.empty() || chunk.failed()) return chunk;
      if (given_ == 0) {
        sample.given_first += chunk.size;
        first_given_at_ = sampler_.now();
      }
      given_ += chunk.size;
      sampler_.note_given(probe_, chunk);
      if (sampler_.read_by_batch()) last_ = chunk.slice(chunk.size - 1, 1);
      return chunk;
    }

    // A batch is filled up with copies, so that the nodes after it meet its true size.
    Chunk cut_short() {
      ++sampler_.cuts_;
      whole_ = false;
      ended_ = last_.empty() || sampler_.now() > sampler_.options_.seconds ||
               sampler_.turn_->probe.sample.given > 0;
      if (ended_) return {};
      padding_ = true;
      ++sampler_.turn_->probe.sample.taken;
      return last_;
    }

    Sampler& sampler_;
    Probe& probe_;
    PassRequest request_;
    StreamPtr stream_;
    double first_given_at_ = 0;
    int64_t given_ = 0;
    Chunk last_;
    bool ended_ = false;
    bool padding_ = false;
    bool whole_ = true;
  };

  static bool has_function(const Probe& probe) { return probe.node->descriptor->find("fn") != nullptr; }

  double now() const { return profile_.seconds(); }
  MemoryAccount spare_account() const { return {run_.ledger.get(), static_cast<int>(probes_.size())}; }
  bool read_by_batch() const { return turn_ != nullptr && is_batch(turn_->probe.type()); }

  void hand_over(Turn* next) {
    const Cost cost = stopwatch_.lap();
    if (turn_ != nullptr) turn_->charge(cost);
    turn_ = next;
  }

  // Whether the reader has been at this input for so long that the nodes after it might never get a turn.
  bool has_gathered_enough(double first_given_at) const {
    if (turn_ == nullptr) return false;
    const std::string& reader = turn_->probe.type();
    const double allowed = kGatheringShare * options_.seconds;
    if (reader == "concatenate")
      return now() - first_given_at > 2 * allowed / static_cast<double>(turn_->probe.node->inputs.size());
    if (reader == "shuffle" && run_.ledger->bytes(turn_->probe.index) > kMostGatheredBytes) return true;
    if (is_batch(reader)) return turn_->probe.sample.given == 0 && now() - first_given_at > allowed;
    return reader == "shuffle" && now() - turn_->began > allowed;
  }

  StreamPtr open_measured(Probe& probe, const PassRequest& request) {
    std::shared_ptr<const NodeSetup> for_item;  // or else the item would undo the changes
    if (probe.node->parameters.item_fields().contains("num_parallel_calls"))
      for_item = std::make_shared<NodeSetup>(
          variant_of(*probe.node, changes_for(*probe.node), request.pass.item.get()));
    const NodeSetup& node = for_item ? *for_item : probe.variant ? *probe.variant : *probe.node;
    if (probe.sample.passes++ == 0) probe.first_request = request;
    const MeasuredStream::Options options{.is_source = node.inputs.empty()};
    StreamPtr stream =
        std::make_unique<MeasuredStream>(context(node), options, [this, request, for_item, &probe, &node] {
          const Opening opening(*this, node, request);
          if (probe.node->parameters.need_item() && !probe.sample.with_item)
            probe.sample.with_item = probe.node->parameters.with_item(*request.pass.item);
          // A real cache would take a pass that was cut short for a complete one.
          if (probe.type() == "cache") return with_files_loaded(opening.input());
          if (probe.type() == "prefetch") return opening.input(request);
          StreamPtr own = node.descriptor->open(opening);
          return skips_errors(node) ? skipping_errors(std::move(own), opening.context(), nullptr)
                                    : std::move(own);
        });
    return probe.node == &plan_.output() ? with_files_loaded(std::move(stream)) : std::move(stream);
  }

  // The time that this takes is no node's.
  void note_given(Probe& probe, const Chunk& chunk) {
    probe.sample.given += chunk.size;
    ++probe.sample.chunks;
    const size_t bytes = chunk.byte_size();
    probe.sample.bytes += static_cast<double>(bytes);
    if (!probe.variant || probe.type() == "map") size_files(probe, chunk);
    if (turn_ != nullptr) {
      Probe& reader = turn_->probe;
      reader.sample.taken += chunk.size;
      if (options_.keep_inputs && has_function(reader) && reader.sample.inputs.size() < kMostKeptChunks &&
          reader.kept_bytes < kMostKeptBytes) {
        reader.kept_bytes += bytes;
        reader.sample.inputs.emplace_back(chunk).pin_to(spare_account());
      }
    }
    stopwatch_.lap();
  }

  void size_files(Probe& probe, const Chunk& chunk) {
    const WorkScope scope({current_work().control, {}, current_work().files});
    const int64_t stride = 1 + chunk.size / kMostFilesSized;
    for (int64_t row = 0; row < chunk.size && probe.files_sized < kMostFilesSized; row += stride) {
      if (probe.files_sized > 0 && sizing_seconds_ > kSizingShare * options_.seconds) return;
      const double began = now();
      const double mean = probe.sample.deferred_bytes;
      probe.sample.deferred_bytes +=
          (unread_bytes(chunk, row) - mean) / static_cast<double>(++probe.files_sized);
      sizing_seconds_ += now() - began;
    }
  }

  static double unread_bytes(const Chunk& chunk, int64_t row) {
    size_t bytes = 0;
    for (const Column& column : chunk.columns) {
      const Tensor tensor = column.row(row);
      if (tensor.dtype() != DType::Bytes) continue;
      try {
        for (const Bytes& value : tensor.values<Bytes>())
          bytes += value.is_deferred() ? value.loaded().view().size() : 0;
      } catch (const Error&) {
        continue;  // whoever uses the file will say so
      }
    }
    return static_cast<double>(bytes);
  }

  // A run does this in its check, so it is no part of a call's cost.
  void trace_functions() {
    for (const auto& [id, probe] : probes_) {
      if (!has_function(probe)) continue;
      if (const SignaturePtr& input = probe.node->inputs.front()->facts.signature)
        function_of(*probe.variant)->program_for(input);
    }
  }

  void read_output(Sample& sample) {
    const bool steps = plan_.consumer != nullptr && plan_.consumer->parameters.number("step_ms") > 0;
    for (int64_t epoch = 0; epoch < options_.epochs && now() < kLeastShare * options_.seconds; ++epoch) {
      const StreamPtr output = open(plan_.output(), {Pass().turn("", epoch)});
      for (bool more = true; more && (!sample.reached_output || now() <= options_.seconds);) {
        const Chunk chunk = output->next(steps ? 1 : kMaxChunkElements);
        if (chunk.failed()) throw Error(*chunk.error);
        more = !chunk.empty();
        sample.reached_output = true;
      }
    }
  }

  void note_peaks() {
    for (auto& [id, probe] : probes_) {
      if (probe.sample.peak_bytes == 0) probe.sample.peak_bytes = run_.ledger->peak_bytes(probe.index);
    }
  }

  // Read by itself, a source of unknown length often reaches its end.
  void count_sources() {
    const double until = now() + kCountingShare * options_.seconds;
    for (auto& [id, probe] : probes_) {
      if (probe.variant || probe.node->facts.count || probe.sample.whole_passes > 0 || !probe.first_request)
        continue;
      const StreamPtr source = open(*probe.node, *probe.first_request);
      while (now() < until && !source->next(kMaxChunkElements).empty()) {
      }
    }
  }

  const Plan& plan_;
  const SampleOptions options_;
  Profile profile_;
  RunContext run_;
  std::map<std::string, Probe> probes_;
  Stopwatch stopwatch_;
  Turn* turn_ = nullptr;
  int64_t cuts_ = 0;
  double sizing_seconds_ = 0;
};

}  // namespace

Sample take_sample(const Plan& plan, const SampleOptions& options, const std::stop_token& stop) {
  for (const NodeSetup* node : plan.nodes) start_a_worker(*node);
  return Sampler(plan, options).take(stop);
}

NodeSetup variant_of(const NodeSetup& node, const std::map<std::string, std::string>& changes,
                     const Chunk* item) {
  auto options = std::make_shared<CheckOptions>(*node.options);
  options->log = nullptr;
  NodeSetup variant{node.id,     node.descriptor, node.parameters, std::move(options),
                    node.inputs, node.branch,     node.facts};
  if (item != nullptr) variant.parameters = node.parameters.with_item(*item);
  for (const auto& [name, value] : changes)
    variant.parameters.set(*node.descriptor->find(name), Value::scalar(value), false);
  share_workers(node, variant);
  return variant;
}

}  // namespace headrace::advisor
