#include "plan/run.h"

#include <algorithm>

#include "pipeline/upstream.h"
#include "plan/run_core.h"
#include "profile/activity.h"
#include "runtime/streams/failures.h"

namespace headrace {

// The consumer's loop.
class Run::Driver : public RunCore {
 public:
  Driver(CheckedPipeline pipeline, const RunOptions& options)
      : RunCore(std::move(pipeline), options),
        streams_(plan_, context_, seed_),
        epochs_(options.epochs.value_or(plan_.epochs())),
        step_ms_(plan_.step_ms()),
        limit_(options.limit.value_or(kEndless)),
        first_step_(options.first_step),
        saves_(options.resume.has_value()),
        delivery_to_sink_(options.sink_takes_gpu_elements ? GpuDelivery::AtOnce : GpuDelivery::HostCopies) {}

  RunOutcome execute(const Sink& sink, const std::stop_token& stop) {
    const std::stop_callback stop_run(stop, [this] { context_.stop.request_stop(); });
    StopControl control(context_.stop.get_token());
    const WorkScope scope(work_under(control));
    const SkipLog::Collector collector(skips_);

    RunOutcome outcome;
    try {
      const auto count = plan_.output().facts.certain_count();
      if (first_step_ > 0 && count > 0) go_to({first_step_ / *count, first_step_ % *count, first_step_});
      start(std::max<int64_t>(0, epochs_ - progress_.epoch), limit_);
      while (progress_.in_all < first_step_ && progress_.epoch < epochs_) pass_over_elements();
      while (progress_.epoch < epochs_ && delivered_ < limit_) run_epoch(sink);
    } catch (const PartlyDelivered& partly) {
      advance(partly.elements);
      outcome.status = RunOutcome::Status::Stopped;
    } catch (const Cancelled&) {
      outcome.status = RunOutcome::Status::Stopped;
    } catch (const std::exception& error) {
      outcome = {RunOutcome::Status::Failed, problem_of(error)};
    }
    finish();
    output_.reset();
    return outcome;
  }

 private:
  void run_epoch(const Sink& sink) {
    profile_->begin_epoch();
    output_ = open_epoch(streams_, progress_, sink ? delivery_to_sink_ : GpuDelivery::Computed);
    while (delivered_ < limit_) {
      const Chunk chunk = wait_for_elements(step_ms_ > 0 ? 1 : limit_ - delivered_);
      if (chunk.empty()) {
        next_epoch();
        break;
      }
      const VisitScope visiting(consumer_.record(), Visit::Kind::Call, &chunk.origins);
      const Activity step(consumer_.record(), SpanKind::Train, delivered_ + 1);
      consumer_.record().add_elements(chunk.size);
      if (sink) sink(chunk);
      delivered_ += chunk.size;
      advance(chunk.size);
      wait_for_milliseconds(step_ms_);
      if (delivered_ == limit_ && saves_ && has_ended()) next_epoch();
    }
    profile_->end_epoch();
  }

  void next_epoch() { go_to(progress_.start_of(progress_.epoch + 1)); }

  // Looks for the epoch's end, so that a checkpoint after its last element stands at the start of the next.
  bool has_ended() {
    SkipLog::Ignorer unreached;
    try {
      return output_->next(1).empty();
    } catch (const Error&) {
      return false;
    }
  }

  // Reads and discards elements up to the first step, for an epoch whose length is not known.
  void pass_over_elements() {
    SkipLog::Ignorer unreached;
    const StreamPtr output = open_epoch(streams_, progress_, GpuDelivery::Computed);
    while (progress_.in_all < first_step_) {
      const Chunk chunk = output->next(first_step_ - progress_.in_all);
      if (chunk.empty()) return next_epoch();
      if (stands_for_many(chunk)) throw error_of(chunk, plan_.output());
      advance(chunk.size);
    }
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
    if (chunk.failed()) throw error_of(chunk, plan_.output());
    return chunk;
  }

  PlanStreams streams_;
  int64_t epochs_;
  double step_ms_;
  int64_t limit_;
  int64_t first_step_;
  bool saves_;
  GpuDelivery delivery_to_sink_;
  int64_t delivered_ = 0;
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
