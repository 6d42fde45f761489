#include "advisor/sampling/sample.h"

#include <algorithm>

#include "io/access_observer.h"
#include "nodes/python/python_node.h"
#include "nodes/transform/node_function.h"
#include "pipeline/running/dry_run.h"
#include "runtime/scheduling/control.h"
#include "runtime/streams/loading_stream.h"
#include "runtime/streams/skip_log.h"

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
constexpr int64_t kMostFilesProbed = 64;

// A dry run that times each node. Skips are left out, as they would pass over what the sample is to see.
class Sampler : public DryRun {
 public:
  Sampler(const Plan& plan, const SampleOptions& options)
      : DryRun(plan.output(), {.left_out = {NodeRole::Skip}, .seed = options.seed}),
        plan_(plan),
        options_(options) {
    for (const NodeSetup* node : plan.nodes)
      probes_[node->id] = {.node = node, .sample = {.random_access = node->facts.access == Access::Random}};
  }

  Sample take(const std::stop_token& stop) {
    Sample sample;
    const Deadline deadline(kOverrun * options_.seconds, stop);
    StopControl control(deadline.token());
    const WorkScope scope({&control, readers_account(), network_guard(plan_.output().options->network)});
    SkipLog::Ignorer uncounted;
    try {
      trace_functions();
      began_ = profile().seconds();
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
      const NodeSetup& ran = copy_of(*probe.node);
      if (has_function(probe)) {
        probe.sample.programs = function_of(ran)->programs();
        probe.sample.fields_read = fields_named_by_function(ran);
      }
      sample.nodes.emplace(probe.node, std::move(probe.sample));
    }
    return sample;
  }

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override {
    return std::make_unique<ProbedStream>(*this, probes_.at(node.effective().id), request);
  }

 private:
  struct Probe {
    const NodeSetup* node = nullptr;
    NodeSample sample;
    std::optional<PassRequest> first_request;
    size_t kept_bytes = 0;
    int64_t files_sized = 0;
  };

  // Times one call of a node's stream. The time is that node's until a nested call begins.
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

    std::optional<RandomAccess> random_access() override {
      start();
      const Turn turn(sampler_, probe_, probe_.sample.opening);
      const auto access = stream_->random_access();
      if (!access) return std::nullopt;
      return RandomAccess{access->size, [this, access](std::span<const int64_t> positions) {
                            return read([&] { return access->fetch(positions); });
                          }};
    }

    Selection restrict_to(const Selection& wanted) override {
      start();
      whole_ = whole_ && wanted == Selection::everything();
      const Turn turn(sampler_, probe_, probe_.sample.opening);
      return stream_->restrict_to(wanted);
    }

   private:
    void start() {
      if (stream_) return;
      const Turn turn(sampler_, probe_, probe_.sample.opening);

      stream_ = sampler_.open_measured(probe_, request_);
      if (!probe_.node->is(NodeRole::Source)) return;
      probe_.sample.random_access = stream_->random_access().has_value();  // which also opens it now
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
        if (probe_.node->parameters.need_item() && !sample.with_item)
          sample.with_item = probe_.node->parameters.with_item(*request_.pass.item);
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

  static bool has_function(const Probe& probe) {
    return probe.node->traits().user_code == UserCode::Function;
  }

  double now() { return profile().seconds() - began_; }
  bool read_by_batch() const { return turn_ != nullptr && turn_->probe.node->is(NodeRole::Batch); }

  void hand_over(Turn* next) {
    const Cost cost = stopwatch_.lap();
    if (turn_ != nullptr) turn_->charge(cost);
    turn_ = next;
  }

  // Whether the reader has gathered from this input for so long that later nodes might never be sampled.
  bool has_gathered_enough(double first_given_at) {
    if (turn_ == nullptr) return false;
    const NodeSetup& reader = *turn_->probe.node;
    const double allowed = kGatheringShare * options_.seconds;
    if (reader.is(NodeRole::Concatenate))
      return now() - first_given_at > 2 * allowed / static_cast<double>(reader.inputs.size());
    if (reader.is(NodeRole::Batch)) return turn_->probe.sample.given == 0 && now() - first_given_at > allowed;
    if (!reader.is(NodeRole::Shuffle)) return false;
    const MemoryAccount held = context(reader).account();
    return held.ledger->bytes(held.index) > kMostGatheredBytes || now() - turn_->began > allowed;
  }

  StreamPtr open_measured(Probe& probe, const PassRequest& request) {
    if (probe.sample.passes++ == 0) probe.first_request = request;
    StreamPtr stream = DryRun::open(*probe.node, request);
    const bool loads = probe.node == &plan_.output() || probe.node->is(NodeRole::Cache);
    return loads ? with_files_loaded(std::move(stream)) : std::move(stream);
  }

  // The time spent here is charged to no node.
  void note_given(Probe& probe, const Chunk& chunk) {
    probe.sample.given += chunk.size;
    ++probe.sample.chunks;
    const size_t bytes = chunk.byte_size();
    probe.sample.bytes += static_cast<double>(bytes);
    if (probe.node->is(NodeRole::Source) || probe.node->is(NodeRole::Map)) size_files(probe, chunk);
    if (turn_ != nullptr) {
      Probe& reader = turn_->probe;
      reader.sample.taken += chunk.size;
      if (options_.keep_inputs && has_function(reader) && reader.sample.inputs.size() < kMostKeptChunks &&
          reader.kept_bytes < kMostKeptBytes) {
        reader.kept_bytes += bytes;
        reader.sample.inputs.emplace_back(chunk).pin_to(readers_account());
      }
    }
    stopwatch_.lap();
  }

  void size_files(Probe& probe, const Chunk& chunk) {
    const WorkScope scope({current_work().control, {}, current_work().files});
    const int64_t stride = 1 + chunk.size / kMostFilesProbed;
    for (int64_t row = 0; row < chunk.size && probe.files_sized < kMostFilesProbed; row += stride) {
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
        for (const BytesView& value : tensor.values<BytesView>())
          bytes += value.is_deferred() ? value.loaded().view().size() : 0;
      } catch (const Error&) {
        continue;  // the node that uses the file reports the error
      }
    }
    return static_cast<double>(bytes);
  }

  // A run traces during its check, so tracing is kept out of the calls' cost.
  void trace_functions() {
    for (const auto& [id, probe] : probes_) {
      if (!has_function(probe)) continue;
      if (const SignaturePtr& input = probe.node->inputs.front()->facts.signature)
        function_of(copy_of(*probe.node))->program_for(input);
    }
  }

  void read_output(Sample& sample) {
    const bool steps = plan_.step_ms() > 0;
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
      const MemoryAccount held = context(*probe.node).account();
      if (probe.sample.peak_bytes == 0) probe.sample.peak_bytes = held.ledger->peak_bytes(held.index);
    }
  }

  // Reads each source of unknown length by itself, which often reaches its end.
  void count_sources() {
    const double until = now() + kCountingShare * options_.seconds;
    for (auto& [id, probe] : probes_) {
      if (!probe.node->is(NodeRole::Source) || probe.node->facts.count || probe.sample.whole_passes > 0 ||
          !probe.first_request)
        continue;
      const StreamPtr source = open(*probe.node, *probe.first_request);
      while (now() < until && !source->next(kMaxChunkElements).empty()) {
      }
    }
  }

  const Plan& plan_;
  const SampleOptions options_;
  double began_ = 0;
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

}  // namespace headrace::advisor
