#include "plan/run_core.h"

#include <algorithm>

#include "core/process_memory.h"
#include "io/access_observer.h"
#include "pipeline/setup.h"
#include "pipeline/upstream.h"
#include "runtime/host/machine.h"
#include "runtime/streams/loading_stream.h"

namespace headrace {
namespace {

// A check this long has listed many files, and has freed memory that is worth returning to the system.
constexpr double kLongCheckSeconds = 0.05;

// It samples more often at first, so that a short run has a chart too.
void sample_memory_until(const std::stop_token& stop, Profile& profile, const MemoryLedger& ledger) {
  for (StopControl control(stop); !control.cancelled();) {
    profile.sample_memory(ledger);
    control.wait_for(std::chrono::microseconds(
        static_cast<int64_t>(std::clamp(profile.seconds() * 2000, 2000.0, 10000.0))));
  }
}

}  // namespace

RunCore::RunCore(CheckedPipeline pipeline, const RunOptions& options, const std::string& reader)
    : pipeline_(std::move(pipeline)),
      plan_(make_plan(pipeline_)),
      profile_(std::make_shared<Profile>(
          profiled_nodes(plan_.nodes, plan_.consumer != nullptr ? plan_.consumer->id : reader), options.trace,
          options.detail)),
      context_(*profile_,
               options.threads > 0 ? options.threads : default_threads(plan_.output().options->local_ranks),
               options.memory_budget > 0 ? options.memory_budget
                                         : default_memory_budget(plan_.output().options->local_ranks),
               plan_.output().options->optimize),
      consumer_{&context_, static_cast<int>(plan_.nodes.size())},
      seed_(options.seed.value_or(pipeline_.seed)) {
  go_to(options.resume.value_or(Progress()));
  if (options.resume || options.first_step > 0) context_.seek_indexes = &seek_indexes_;
  context_.lasting_indexes = &lasting_indexes_;
  context_.names_samples = options.names_samples;
}

RunCore::~RunCore() = default;

Progress RunCore::progress() const {
  Progress progress = progress_;
  progress.seek_indexes = seek_indexes_.save();
  progress.lasting_indexes = lasting_indexes_.save();
  return progress;
}

void RunCore::go_to(Progress place) {
  seek_indexes_.restart(std::exchange(place.seek_indexes, {}));
  // The seek points of passes that span epochs stay valid for as long as those passes keep their settings.
  const bool same_passes = place.resumed == progress_.start_of(progress_.epoch + 1).resumed;
  if (!same_passes || !place.lasting_indexes.empty())
    lasting_indexes_.restart(std::exchange(place.lasting_indexes, {}));
  progress_ = std::move(place);
}

// Listing files and tracing functions happened in the check, but are part of the wait for the first element.
void RunCore::start(int64_t epochs, int64_t limit) {
  double opened = 0;
  size_t index = 0;
  for (const CheckedNode& checked : pipeline_.nodes) {
    if (index == plan_.nodes.size() || checked.setup.get() != plan_.nodes[index]) continue;
    context_.ledger->charge(static_cast<int>(index), checked.setup->check_ledger->total_bytes());
    NodeRecord& record = profile_->node(static_cast<int>(index++));
    const int row = record.begin(SpanKind::Open, opened);
    opened += checked.check_seconds;
    record.end(row, opened);
  }
  if (opened > kLongCheckSeconds) return_freed_heap();
  int64_t planned = multiply_counts(plan_.output().facts.count.value_or(kEndless), epochs);
  planned =
      std::min(limit, planned == kEndless ? kEndless : std::max<int64_t>(0, planned - progress_.in_epoch));
  profile_->start(epochs == kEndless ? 0 : epochs,
                  planned == kEndless ? std::nullopt : std::optional(planned), context_.threads, opened,
                  context_.memory_budget);
  // Only a shard needs the launcher's variables to make sense.
  if (!plan_.output().facts.sharded_by.empty() || plan_.output().options->given_rank) {
    try {
      const Rank rank = plan_.output().options->rank();
      profile_->set_rank(rank.index, rank.count);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the shard names its own rank
    }
  }
  sampler_ = std::jthread(sample_memory_until, std::ref(*profile_), std::cref(*context_.ledger));
}

void RunCore::finish() {
  sampler_ = {};
  profile_->finish();
  profile_->sample_memory(*context_.ledger);
  context_.stop.request_stop();
}

WorkContext RunCore::work_under(WorkControl& control) const {
  return {&control, consumer_.account(), network_guard(plan_.output().options->network)};
}

StreamPtr RunCore::open_epoch(PlanStreams& streams, const Progress& from, GpuDelivery delivery) {
  Pass pass = Pass::of_epoch(from.epoch, from.streams_began);
  if (!from.resumed.empty()) pass.resumed = std::make_shared<const ResumedNodes>(from.resumed);
  StreamPtr output = with_files_loaded(streams.open_output({std::move(pass)}, delivery));
  output->restrict_to(Selection::from(from.in_epoch));
  return output;
}

void RunCore::advance(int64_t elements) {
  progress_.in_epoch += elements;
  progress_.in_all += elements;
}

Problem RunCore::problem_of(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  // Any other exception means that the system ran out of memory or threads.
  Problem problem = ours != nullptr
                        ? ours->problem
                        : Problem{.message = fmt::format("the run cannot go on: {}.", error.what())};
  if (ours == nullptr) problem.code = "out-of-resources";
  problem.kind = ProblemKind::Data;
  return problem;
}

}  // namespace headrace
