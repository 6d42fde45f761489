#include "plan/run.h"

#include <algorithm>
#include <thread>

#include "core/process_memory.h"
#include "io/witness.h"
#include "pipeline/check_memory.h"
#include "plan/plan_streams.h"
#include "profile/activity.h"
#include "runtime/loading_stream.h"
#include "runtime/machine.h"
#include "runtime/skip_log.h"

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

}  // namespace

// The consumer's loop.
class Run::Driver {
 public:
  Driver(CheckedPipeline pipeline, const RunOptions& options)
      : pipeline_(std::move(pipeline)),
        plan_(make_plan(pipeline_)),
        profile_(std::make_shared<Profile>(profiled_nodes(plan_), options.trace, options.detail)),
        context_(*profile_, options.threads > 0 ? options.threads : usable_cpus(),
                 options.memory_budget > 0 ? options.memory_budget : usable_memory() / 2,
                 plan_.output().options->optimize),
        streams_(plan_, context_, options.seed.value_or(pipeline_.seed)),
        consumer_{&context_, static_cast<int>(plan_.nodes.size())},
        epochs_(options.epochs.value_or(
            plan_.consumer != nullptr ? plan_.consumer->parameters.integer("epochs") : 1)),
        step_ms_(plan_.consumer != nullptr ? plan_.consumer->parameters.number("step_ms") : 0),
        limit_(options.limit.value_or(kEndless)),
        delivery_to_sink_(options.sink_takes_gpu_elements ? GpuDelivery::AtOnce : GpuDelivery::HostCopies),
        progress_(options.resume.value_or(Progress())) {
    trails_.restart(std::exchange(progress_.trails, {}));
    if (options.resume) context_.trails = &trails_;
  }

  Progress progress() const {
    Progress progress = progress_;
    progress.trails = trails_.save();
    return progress;
  }

  const std::shared_ptr<Profile>& profile() const { return profile_; }

  RunOutcome execute(const Sink& sink, const std::stop_token& stop) {
    const std::stop_callback stop_run(stop, [this] { context_.stop.request_stop(); });
    StopControl control(context_.stop.get_token());
    const WorkScope scope({&control, consumer_.account(), network_guard(plan_.output().options->network)});
    const SkipLog::Collector collector(skips_);
    start_profile();

    RunOutcome outcome;
    try {
      const std::jthread sampler(sample_memory_until, std::ref(*profile_), std::cref(*context_.ledger));
      while (progress_.epoch < epochs_ && delivered_ < limit_) run_epoch(sink);
    } catch (const PartlyDelivered& partly) {
      advance(partly.elements);
      outcome.status = RunOutcome::Status::Stopped;
    } catch (const Cancelled&) {
      outcome.status = RunOutcome::Status::Stopped;
    } catch (const Error& error) {
      outcome = {RunOutcome::Status::Failed, error.problem};
    } catch (const std::exception& error) {  // the system ran out of memory or threads
      outcome = {RunOutcome::Status::Failed,
                 {.message = fmt::format("the run cannot go on: {}.", error.what())}};
    }
    if (outcome.status == RunOutcome::Status::Failed) outcome.problem.kind = ProblemKind::Data;
    profile_->finish();
    profile_->sample_memory(*context_.ledger);
    context_.stop.request_stop();
    output_.reset();
    return outcome;
  }

 private:
  // Listing files and tracing functions happened in the check, but are part of the wait for the first
  // element.
  void start_profile() {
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
    const int64_t epochs = std::max<int64_t>(0, epochs_ - progress_.epoch);
    int64_t planned = multiply_counts(plan_.output().facts.count.value_or(kEndless), epochs);
    planned =
        std::min(limit_, planned == kEndless ? kEndless : std::max<int64_t>(0, planned - progress_.in_epoch));
    profile_->start(epochs, planned == kEndless ? std::nullopt : std::optional(planned), context_.threads,
                    opened, context_.memory_budget);
  }

  void run_epoch(const Sink& sink) {
    profile_->begin_epoch();
    output_ = with_files_loaded(streams_.open_output({Pass().turn("", progress_.epoch)},
                                                     sink ? delivery_to_sink_ : GpuDelivery::Computed));
    output_->narrow(Selection::from(progress_.in_epoch));
    while (delivered_ < limit_) {
      const Chunk chunk = wait_for_elements(step_ms_ > 0 ? 1 : limit_ - delivered_);
      if (chunk.empty()) {
        ++progress_.epoch;
        progress_.in_epoch = 0;
        trails_.restart();
        break;
      }
      const Visiting visiting(consumer_.record(), Visit::Kind::Call, &chunk.origins);
      const Activity step(consumer_.record(), SpanKind::Train, delivered_ + 1);
      consumer_.record().add_elements(chunk.size);
      if (sink) sink(chunk);
      advance(chunk.size);
      wait_for_milliseconds(step_ms_);
    }
    profile_->end_epoch();
  }

  void advance(int64_t elements) {
    delivered_ += elements;
    progress_.in_epoch += elements;
    progress_.in_all += elements;
  }

  Chunk wait_for_elements(int64_t most) {
    const double began = profile_->seconds();
    Chunk chunk;
    std::exception_ptr failure;
    const int row = consumer_.record().begin(SpanKind::Wait, began);
    try {
      chunk = output_->next(most);
    } catch (...) {
      failure = std::current_exception();
    }
    const double ended = profile_->seconds();
    consumer_.record().end(row, ended);
    profile_->delivered(chunk.failed() ? 0 : chunk.size, ended - began);
    skips_.report_to(*profile_);
    if (failure) std::rethrow_exception(failure);
    if (chunk.failed()) throw Error(with_remedy(*chunk.error));
    return chunk;
  }

  Problem with_remedy(Problem problem) const {
    if (problem.node.empty()) {  // an output's deferred file could not be read
      problem.node = plan_.output().id;
      return problem;
    }
    const CheckedNode* node = pipeline_.find(problem.node);
    if (node != nullptr && node->descriptor->find("on_error") != nullptr &&
        node->setup->parameters.text("on_error") == "stop") {
      problem.message += fmt::format("{} To pass over such elements, set on_error: skip.",
                                     problem.message.ends_with('.') ? "" : ".");
    }
    return problem;
  }

  CheckedPipeline pipeline_;
  Plan plan_;
  std::shared_ptr<Profile> profile_;
  RunContext context_;
  PlanStreams streams_;
  NodeContext consumer_;
  int64_t epochs_;
  double step_ms_;
  int64_t limit_;
  GpuDelivery delivery_to_sink_;
  int64_t delivered_ = 0;
  Progress progress_;
  TrailBook trails_;
  SkipLog skips_;
  StreamPtr output_;
};

Run::Run(CheckedPipeline pipeline, const RunOptions& options)
    : driver_(std::make_unique<Driver>(std::move(pipeline), options)) {}
Run::~Run() = default;

std::shared_ptr<const Profile> Run::profile() const { return driver_->profile(); }

Progress Run::progress() const { return driver_->progress(); }

RunOutcome Run::execute(const Sink& sink, const std::stop_token& stop) {
  return driver_->execute(sink, stop);
}

}  // namespace headrace
