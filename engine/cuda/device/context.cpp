#include "cuda/device/context.h"

#include <algorithm>

#include "core/work.h"
#include "profile/activity.h"

namespace headrace::cuda {

Event::Event(Context& context, CUstream stream, bool timed) : context_(context), timed_(timed) {
  const Context::Use use(context);
  handle_ = context.take_event(timed);
  const CUresult result = context.driver().record_event(handle_, stream);
  if (result != CUDA_SUCCESS) context.give_back(handle_, timed);
  context.driver().check(result, "go on");
}

// The handle can be reused at once, because recording it again does not affect streams that already wait for
// it.
Event::~Event() { context_.give_back(handle_, timed_); }

bool Event::passed() const {
  if (passed_) return true;
  const Context::Use use(context_);
  const CUresult result = context_.driver().query_event(handle_);
  if (result == CUDA_ERROR_NOT_READY) return false;
  context_.driver().check(result, "finish its work");
  return passed_ = true;
}

// It polls, because the driver's own wait cannot be cancelled and the event may be queued behind a whole
// training step.
void Event::wait() const {
  using std::chrono::microseconds;
  if (passed()) return;
  const Activity waiting = Activity::idle();
  for (microseconds pause(10); !passed(); pause = std::min(pause * 5 / 4, microseconds(500))) wait_for(pause);
}

void Event::wait_regardless() const noexcept {
  if (passed_) return;
  const Context::Use use(context_);
  context_.driver().wait_for_event(handle_);
}

// If the push fails, so does the call that needed it, with a message of its own.
Context::Use::Use(const Context& context) noexcept
    : driver_(context.driver()), pushed_(driver_.push_context(context.handle_) == CUDA_SUCCESS) {
  driver_.swap_capture_mode(&capture_mode_);
}

Context::Use::~Use() {
  driver_.swap_capture_mode(&capture_mode_);
  CUcontext popped = nullptr;
  if (pushed_) driver_.pop_context(&popped);
}

// The context is never released, because creating it again would cost each run in the designer a third of a
// second.
Context::Context(GpuInfo gpu) : info_(std::move(gpu)) {
  driver().check(driver().retain_context(&handle_, info_.device), "start");
}

Context::~Context() {
  const Use use(*this);
  for (const auto& events : idle_events_) {
    for (CUevent event : events) driver().destroy_event(event);
  }
}

void Context::order_after(CUstream stream, const Event& event) const {
  const Use use(*this);
  driver().check(driver().stream_wait(stream, event.handle(), 0), "go on");
}

CUevent Context::take_event(bool timed) {
  const std::lock_guard lock(mutex_);
  std::vector<CUevent>& idle = idle_events_[timed ? 1 : 0];
  CUevent event = nullptr;
  if (idle.empty()) {
    driver().check(driver().create_event(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
                   "go on");
  } else {
    event = idle.back();
    idle.pop_back();
  }
  return event;
}

void Context::give_back(CUevent event, bool timed) {
  const std::lock_guard lock(mutex_);
  idle_events_[timed ? 1 : 0].push_back(event);
}

}  // namespace headrace::cuda
