#include "python/pool.h"

#include <algorithm>

#include "core/error.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPollMilliseconds = 5;
constexpr int kNoNumPyStatus = 86;  // as in worker/__init__.py
constexpr double kSlowSeconds = 30;
// A worker that takes longer over an abandoned call is replaced.
constexpr double kAbandonedSeconds = 2;

}  // namespace

Worker::Worker(const Launch& launch) : launch_(launch), process_(launch) {
  RequestWriter request(process_.requests());
  request.add_number(static_cast<int64_t>(Command::Load));
  request.add_number(0);
  JsonWriter json;
  json.object_of("callable", launch.callable, "pickle", launch.pickle, "folder", launch.folder, "remedy",
                 kHowToNameAnInterpreter);
  request.add_text(json.text);
  request.add_text("");
  send(request);
  state_ = State::Importing;
}

void Worker::send(const RequestWriter& request) {
  state_ = State::Busy;
  steps_ = 0;
  last_progress_at_ = Clock::now();
  process_.notify(request.size());
}

void Worker::send_last(const RequestWriter& request) {
  send(request);
  state_ = State::Closing;
}

void Worker::request_exit() {
  process_.request_exit();
  if (state_ != State::Idle && state_ != State::Closing) process_.kill_now();
}

std::optional<std::string> Worker::await(const Log& log) {
  try {
    while (!poll_reply(kPollMilliseconds, log)) throw_if_cancelled();
  } catch (const Error& error) {
    return error.problem.message;
  }
  return std::nullopt;
}

double Worker::silent_seconds() const {
  return std::chrono::duration<double>(Clock::now() - last_progress_at_).count();
}

bool Worker::poll_reply(int milliseconds, const Log& log) {
  const Process::State state = process_.wait(milliseconds, log);
  if (state == Process::State::Busy) {
    check_progress(log);
    return false;
  }
  const bool importing = std::exchange(state_, State::Lost) == State::Importing;
  if (state == Process::State::Ended) {
    if (importing && process_.exit_status() == kNoNumPyStatus) {
      fail("{} has no NumPy, which Python nodes need. Install it there, or {}", launch_.interpreter,
           kHowToNameAnInterpreter);
    }
    fail("the worker process ({}) {} while {} {}.{}", launch_.interpreter, process_.how_it_ended(),
         importing ? "importing" : "running", launch_.callable, process_.stack());
  }
  if (importing) read_interface();
  state_ = State::Idle;
  return true;
}

void Worker::check_progress(const Log& log) {
  if (const int64_t steps = process_.header().steps; std::exchange(steps_, steps) != steps)
    last_progress_at_ = Clock::now();
  const bool importing = state_ == State::Importing;
  const double limit = std::max<double>(launch_.timeout_seconds, importing ? kUsualTimeoutSeconds : 0);
  const double silent = silent_seconds();
  const char* task = importing ? "its import" : "one element";
  if (silent > limit) {
    state_ = State::Lost;
    fail("{} has spent more than {} on {}, and seems to hang. If it needs that long, raise timeout_s.{}",
         launch_.callable, format_seconds(limit), task, process_.stack());
  }
  if (silent > kSlowSeconds && !std::exchange(warned_of_slowness_, true) && log) {
    log(fmt::format("warning: {} has spent {} on {} so far. It is given {}.", launch_.callable,
                    format_seconds(silent), task, format_seconds(limit)));
  }
}

void Worker::read_interface() {
  ReplyReader reply(process_.records());
  if (reply.record() != Record::Interface) throw Error(std::string(reply.text()));
  interface_.takes_rest = reply.number() != 0;
  const int64_t parameters = reply.number();
  const int64_t files = reply.number();
  for (int64_t index = 0; index < parameters; ++index)
    interface_.parameters.push_back({std::string(reply.text()), reply.number() != 0});
  for (int64_t index = 0; index < files; ++index) interface_.files.emplace_back(reply.text());
}

// All the workers are told to exit first, so that the waits for them overlap.
Pool::~Pool() {
  for (const auto* group : {&idle_, &occupied_}) {
    for (const auto& worker : *group) worker->request_exit();
  }
}

Pool::Lease Pool::lease(int most, const Log& log) {
  std::unique_lock lock(mutex_);
  ++waiting_;
  try {
    for (collect(log); idle_.empty(); collect(log)) {
      throw_if_cancelled();
      if (std::ssize(occupied_) < waiting_ && std::ssize(occupied_) + leased_ < most)
        occupied_.push_back(std::make_unique<Worker>(launch_));
      returned_.wait_for(lock, std::chrono::milliseconds(kPollMilliseconds));
    }
  } catch (...) {
    --waiting_;
    throw;
  }
  --waiting_;
  ++leased_;
  Lease worker(idle_.back().release(), {this});
  idle_.pop_back();
  return worker;
}

void Pool::collect(const Log& log) {
  for (size_t place = occupied_.size(); place-- > 0;) {
    std::unique_ptr<Worker> worker = std::move(occupied_[place]);
    occupied_.erase(occupied_.begin() + static_cast<ptrdiff_t>(place));
    const bool importing = worker->state_ == Worker::State::Importing;
    try {
      if (worker->poll_reply(0, log)) {
        if (importing) bytes_each_ = worker->process().resident_bytes();
        idle_.push_back(std::move(worker));
      } else if (importing || worker->silent_seconds() < kAbandonedSeconds) {
        occupied_.push_back(std::move(worker));
      }
    } catch (const Error&) {
      if (importing) throw;
    }
  }
}

void Pool::take_back(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(mutex_);
  --leased_;
  if (worker->state_ != Worker::State::Lost)
    (worker->state_ == Worker::State::Idle ? idle_ : occupied_).push_back(std::move(worker));
  returned_.notify_one();
}

bool Pool::is_growing() const {
  const std::lock_guard lock(mutex_);
  return !occupied_.empty();
}

int64_t Pool::bytes_each() const {
  const std::lock_guard lock(mutex_);
  return bytes_each_;
}

}  // namespace headrace::python
