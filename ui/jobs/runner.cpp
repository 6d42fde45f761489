#include "ui/jobs/runner.h"

#include <QTimer>
#include <algorithm>
#include <ctime>
#include <mutex>

#include "core/text.h"
#include "core/work.h"
#include "plan/run.h"
#include "recording/watching.h"
#include "runtime/host/machine.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// Snapshots slow down until drawing them takes no more than this share of all the cores.
constexpr double kDrawingShare = 0.02;
constexpr int kShortestTickMs = 50;
constexpr int kLongestTickMs = 400;
constexpr size_t kKeptSpans = 2'000'000;

}  // namespace

// Lines printed since the last snapshot. A function can print millions, so it holds only the first few.
class Runner::PrintBuffer {
 public:
  void add(std::string_view line) {
    const std::lock_guard lock(mutex_);
    if (lines_.size() < kMaxLines) {
      lines_.append(qstring(line.substr(0, kMaxLineBytes)));
    } else {
      ++left_out_;
    }
  }

  QStringList take() {
    const std::lock_guard lock(mutex_);
    if (left_out_ > 0) lines_.append("… and " + qstring(count_of(std::exchange(left_out_, 0), "more line")));
    return std::exchange(lines_, {});
  }

 private:
  static constexpr int kMaxLines = 200;
  static constexpr size_t kMaxLineBytes = 2000;

  std::mutex mutex_;
  QStringList lines_;
  int64_t left_out_ = 0;
};

Runner::Runner(const Catalogue& catalogue) : catalogue_(catalogue), tick_(new QTimer(this)) {
  connect(tick_, &QTimer::timeout, this, [this, cores = usable_cpus()] {
    const double now = thread_cpu_seconds();
    const double affordable_ms =
        (now - std::exchange(cpu_at_last_tick_, now)) / (kDrawingShare * cores) * 1000;
    tick_->setInterval(std::clamp<double>(affordable_ms, kShortestTickMs, kLongestTickMs));
    take_snapshot();
  });
}

void Runner::start(const Document& document, CheckOptions options) {
  mode_ = options.eager ? "eager" : options.optimize ? "" : "no optimisation";
  begin(Origin::Here);
  options.log = [printout = print_buffer_](std::string_view line) { printout->add(line); };
  background_.start(
      [this, document, options](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        work(document, options, stop, reply);
      });
}

void Runner::show(std::shared_ptr<const Profile> profile) {
  begin(Origin::Recorded);
  profile_ = std::move(profile);
  end(State::Done, {});
}

void Runner::watch(const WatchedJob& job) {
  begin(Origin::Watched);
  background_.start([this, job](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
    const auto begun = [this, &reply](const Recording& run) {
      reply([this, run] {
        if (!profile_) emit attached(run.pipeline);
        profile_ = run.profile;
        take_snapshot();
      });
    };
    try {
      watch_job(job, kKeptSpans, begun, stop);
      reply([this] { end(profile_ && profile_->finished() ? State::Done : State::Stopped, {}); });
    } catch (const std::exception& error) {
      reply([this, problem = Problem{.message = error.what()}] { end(State::Failed, problem); });
    }
  });
}

void Runner::begin(Origin origin) {
  clear();
  origin_ = origin;
  current_ = true;
  print_buffer_ = std::make_shared<PrintBuffer>();
  cpu_at_last_tick_ = thread_cpu_seconds();
  tick_->start(kShortestTickMs);
  set_state(State::Running);
}

void Runner::end(State state, const Problem& problem) {
  tick_->stop();
  problem_ = problem;
  take_snapshot();
  set_state(state);
}

void Runner::set_current(bool current) {
  if (std::exchange(current_, current) != current) emit updated();
}

void Runner::stop() {
  if (state_ != State::Running) return;
  background_.request_stop();
  set_state(State::Stopping);
}

void Runner::clear() {
  background_.abandon();
  tick_->stop();
  profile_.reset();
  report_ = {};
  current_ = false;
  set_state(State::Idle);
  emit updated();
}

// This runs off the GUI thread.
void Runner::work(const Document& document, const CheckOptions& options, const std::stop_token& stop,
                  const BackgroundTask::Reply& reply) {
  State state = State::Stopped;
  Problem problem;
  try {
    CheckedPipeline checked = check_document(document, catalogue_, options, stop);
    if (checked.runnable()) {
      Run run(std::move(checked), {.detail = {.flow = true, .spans = kKeptSpans}});
      reply([this, profile = run.profile()] { profile_ = profile; });
      const RunOutcome outcome = run.execute({}, stop);
      if (outcome.status == RunOutcome::Status::Done) state = State::Done;
      if (outcome.status == RunOutcome::Status::Failed) state = State::Failed;
      problem = outcome.problem;
    } else {
      state = State::Refused;
      problem = *std::ranges::find_if(
          checked.problems, [](const Problem& found) { return found.kind != ProblemKind::Warning; });
    }
  } catch (const Cancelled&) {
    state = State::Stopped;
  } catch (const Error& error) {
    state = State::Failed;
    problem = error.problem;
  } catch (const std::exception& error) {  // such as running out of memory: the design must survive it
    state = State::Failed;
    problem.message = error.what();
  }
  reply([this, state, problem] { end(state, problem); });
}

void Runner::take_snapshot() {
  if (const QStringList lines = print_buffer_->take(); !lines.empty()) emit printed(lines);
  if (!profile_) return;
  report_ = profile_->report();
  emit updated();
}

void Runner::set_state(State state) {
  if (std::exchange(state_, state) != state) emit state_changed();
}

}  // namespace headrace::ui
