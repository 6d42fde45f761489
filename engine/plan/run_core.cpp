#include "plan/run_core.h"

#include <algorithm>

#include "core/process_memory.h"
#include "io/witness.h"
#include "pipeline/check_memory.h"
#include "runtime/loading_stream.h"
#include "runtime/machine.h"

namespace headrace {
namespace {

// Such a check has listed many files, and freed the strings that it used.
constexpr double kLongCheckSeconds = 0.05;

// Often at first, so that a short run has a chart too.
void sample_memory_until(const std::stop_token& stop, Profile& profile, const MemoryLedger& ledger) {
  for (StopControl control(stop); !control.cancelled();) {
    profile.sample_memory(ledger);
    control.wait_for(std::chrono::microseconds(
        static_cast<int64_t>(std::clamp(profile.seconds() * 2000, 2000.0, 10000.0))));
  }
}

std::vector<NodeInfo> with_reader_named(std::vector<NodeInfo> nodes, const std::string& name) {
  if (nodes.back().id.empty()) nodes.back().id = name;
  return nodes;
}

}  // namespace

RunCore::RunCore(CheckedPipeline pipeline, const RunOptions& options, const std::string& reader)
    : pipeline_(std::move(pipeline)),
      plan_(make_plan(pipeline_)),
      profile_(std::make_shared<Profile>(with_reader_named(profiled_nodes(plan_), reader), options.trace,
                                         options.detail)),
      context_(*profile_,
               options.threads > 0 ? options.threads : default_threads(plan_.output().options->local_ranks),
               options.memory_budget > 0 ? options.memory_budget
                                         : default_memory_budget(plan_.output().options->local_ranks),
               plan_.output().options->optimize),
      consumer_{&context_, static_cast<int>(plan_.nodes.size())},
      seed_(options.seed.value_or(pipeline_.seed)) {
  go_to(options.resume.value_or(Progress()));
  if (options.resume || options.first_step > 0) context_.trails = &trails_;
  context_.lasting_trails = &lasting_trails_;
  context_.names_samples = options.names_samples;
}

RunCore::~RunCore() = default;

Progress RunCore::progress() const {
  Progress progress = progress_;
  progress.trails = trails_.save();
  progress.lasting_trails = lasting_trails_.save();
  return progress;
}

void RunCore::go_to(Progress place) {
  trails_.restart(std::exchange(place.trails, {}));
  // What it has learnt of the passes that span epochs holds for as long as those stay the same.
  const bool same_passes = place.resumed == progress_.start_of(progress_.epoch + 1).resumed;
  if (!same_passes || !place.lasting_trails.empty())
    lasting_trails_.restart(std::exchange(place.lasting_trails, {}));
  progress_ = std::move(place);
}

// Listing files and tracing functions happened in the check, but are part of the wait for the first element.
void RunCore::start(int64_t epochs, int64_t limit) {
  double opened = 0;
  size_t index = 0;
  for (const CheckedNode& checked : pipeline_.nodes) {
    if (index == plan_.nodes.size() || checked.setup.get() != plan_.nodes[index]) continue;
    context_.ledger->charge(static_cast<int>(index), ledger_of_check(*checked.setup)->total_bytes());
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
  output->narrow(Selection::from(from.in_epoch));
  return output;
}

void RunCore::advance(int64_t elements) {
  progress_.in_epoch += elements;
  progress_.in_all += elements;
}

Error RunCore::error_of(const Chunk& failure) const {
  Problem problem = *failure.error;
  const CheckedNode* node = pipeline_.find(problem.node);
  if (problem.node.empty()) {  // an output's deferred file could not be read
    problem.node = plan_.output().id;
  } else if (is_bad_data(problem) && node != nullptr && node->descriptor->find("on_error") != nullptr &&
             node->setup->parameters.text("on_error") == "stop") {
    problem.message += fmt::format("{} To pass over such elements, set on_error: skip.",
                                   problem.message.ends_with('.') ? "" : ".");
  }
  return Error(std::move(problem));
}

Problem RunCore::problem_of(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  // Otherwise the system ran out of memory or threads.
  Problem problem = ours != nullptr
                        ? ours->problem
                        : Problem{.message = fmt::format("the run cannot go on: {}.", error.what())};
  if (ours == nullptr) problem.code = "out-of-resources";
  problem.kind = ProblemKind::Data;
  return problem;
}

}  // namespace headrace
