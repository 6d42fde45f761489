#include "plan/run.h"

#include <algorithm>

#include "plan/run_core.h"
#include "profile/activity.h"

namespace headrace {

// The consumer's loop.
class Run::Driver : public RunCore {
 public:
  Driver(CheckedPipeline pipeline, const RunOptions& options)
      : RunCore(std::move(pipeline), options),
        streams_(plan_, context_, seed_),
        epochs_(options.epochs.value_or(
            plan_.consumer != nullptr ? plan_.consumer->parameters.integer("epochs") : 1)),
        step_ms_(plan_.consumer != nullptr ? plan_.consumer->parameters.number("step_ms") : 0),
        limit_(options.limit.value_or(kEndless)),
        delivery_to_sink_(options.sink_takes_gpu_elements ? GpuDelivery::AtOnce : GpuDelivery::HostCopies) {}

  RunOutcome execute(const Sink& sink, const std::stop_token& stop) {
    const std::stop_callback stop_run(stop, [this] { context_.stop.request_stop(); });
    StopControl control(context_.stop.get_token());
    const WorkScope scope(work_under(control));
    const SkipLog::Collector collector(skips_);

    RunOutcome outcome;
    try {
      start(std::max<int64_t>(0, epochs_ - progress_.epoch), limit_);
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
    output_ = open_epoch(streams_, progress_.epoch, progress_.in_epoch,
                         sink ? delivery_to_sink_ : GpuDelivery::Computed);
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
      delivered_ += chunk.size;
      advance(chunk.size);
      wait_for_milliseconds(step_ms_);
    }
    profile_->end_epoch();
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
    if (chunk.failed()) throw error_of(chunk);
    return chunk;
  }

  PlanStreams streams_;
  int64_t epochs_;
  double step_ms_;
  int64_t limit_;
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
