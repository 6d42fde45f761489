#include "runtime/window.h"

#include <algorithm>

#include "profile/activity.h"
#include "runtime/starvation.h"

namespace headrace {

Window::Window(const NodeContext& node, Producer produce, Order order, Doorbell* doorbell)
    : node_(node),
      produce_(std::move(produce)),
      order_(order),
      doorbell_(doorbell),
      files_(current_work().files),
      stop_with_run_(node.run->stop.get_token(), [this] { stop_.request_stop(); }),
      control_(stop_.get_token()),
      threads_(1) {
  node_.run->workers.wait([this] { drive(); });
}

Window::~Window() {
  const Activity closing = Activity::idle();
  stop_.request_stop();
  std::unique_lock lock(mutex_);
  reader_wake_.wait(lock, [&] { return threads_ == 0; });
  show_fill({});
}

Chunk Window::next(int64_t most) {
  const Activity waiting = Activity::idle();
  std::unique_lock lock(mutex_);
  double starved = 0;
  if (deliverable() == slots_.end()) {
    const Starvation starvation(node_.run->profile);
    if (!reader_wake_.wait(lock, StopControl::current_token(), [&] { return deliverable() != slots_.end(); }))
      throw Cancelled();
    starved = starvation.seconds();
  }
  const auto place = deliverable();
  Slot& slot = **place;
  slot.skips_before.pass_on();
  if (slot.failure) std::rethrow_exception(slot.failure);
  if (slot.last) return {};

  Chunk chunk = slot.results.take(most);
  finished_ -= chunk.size;
  show_fill({finished_, limits_.capacity});
  if (limits_.dial != nullptr) {
    const double now = node_.run->profile.seconds();
    gauge_.note(
        {now - starved, now, chunk.size, ready_in_a_row(), held_, limits_.capacity, slots_.back()->last},
        *limits_.dial);
  }
  const int64_t freed = std::max<int64_t>(0, slot.counted - slot.results.size());
  slot.counted -= freed;
  held_ -= freed;
  if (slot.results.empty()) slots_.erase(place);
  const bool refill = room() >= limits_.refill || held_ == 0;
  lock.unlock();
  if (refill) driver_wake_.notify_one();
  return chunk;
}

bool Window::ready() {
  const std::lock_guard lock(mutex_);
  return deliverable() != slots_.end();
}

Window::Slots::iterator Window::deliverable() {
  if (slots_.empty() || slots_.front()->done) return slots_.begin();
  if (order_ == Order::Kept) return slots_.end();
  return std::find_if(slots_.begin(), slots_.end(),
                      [](const auto& slot) { return slot->done && !slot->last; });
}

int64_t Window::ready_in_a_row() const {
  if (runners_ == 0 || order_ == Order::AsFinished) return finished_;
  int64_t ready = 0;
  for (auto slot = slots_.begin(); slot != slots_.end() && (*slot)->done; ++slot)
    ready += (*slot)->results.size();
  return ready;
}

// A job that gave nothing is no news for the reader. Its skips go to the slot after it.
void Window::drop_if_barren(Slot& slot) {
  if (!slot.results.empty() || slot.failure || slot.last) return;
  const auto place =
      std::find_if(slots_.begin(), slots_.end(), [&](const auto& each) { return each.get() == &slot; });
  slot.skips_before.move_to(place + 1 == slots_.end() ? skips_before_next_ : place[1]->skips_before);
  held_ -= slot.counted;
  slots_.erase(place);
  driver_wake_.notify_one();
}

// Over the memory budget there is room for one element, and only in an empty window: enough to keep moving.
int64_t Window::room() const {
  if (over_budget()) return held_ == 0 ? 1 : 0;
  return limits_.capacity - held_;
}

bool Window::over_budget() const { return node_.run->ledger->total_bytes() > node_.run->memory_budget; }

void Window::gauge_stall() {
  if (limits_.dial == nullptr) return;
  const bool could_do_more = limits_.calls_wait || runners_ < limits_.calls;
  gauge_.set_stalled(driver_rests_ && could_do_more && !over_budget(), node_.run->profile.seconds());
}

void Window::show_fill(BufferFill fill) {
  node_.record().change_buffer(std::exchange(shown_fill_, fill), fill);
}

void Window::drive() {
  const WorkScope scope({&control_, node_.account(), files_});
  for (bool last = false; !last;) {
    auto slot = std::make_unique<Slot>();
    try {
      int64_t space = 0;
      {
        std::unique_lock lock(mutex_);
        space = room();
        if (space <= 0) {
          const double rest_began = node_.run->profile.seconds();
          driver_rests_ = true;
          gauge_stall();
          driver_wake_.wait(lock, stop_.get_token(), [&] { return (space = room()) > 0; });
          driver_rests_ = false;
          // If the cores have had work all the while, more room would have made nothing sooner.
          if (!limits_.calls_wait && runners_ == 0 && node_.run->cpus.free() == 0)
            gauge_.set_stalled(false, rest_began);
          gauge_stall();
        }
      }
      throw_if_cancelled();
      const SkipLog::Collector collector(slot->skips_before);
      slot->job = produce_(space);
      if (slot->job.quick) slot->results.push(slot->job.work(slot->job.chunk));
    } catch (...) {
      slot->failure = std::current_exception();
      slot->job = {};
    }
    last = slot->last = slot->job.chunk.empty();
    admit(std::move(slot));
  }
  const std::lock_guard lock(mutex_);
  retire_thread();
}

void Window::admit(std::unique_ptr<Slot> slot) {
  std::unique_lock lock(mutex_);
  Slot& added = *slots_.emplace_back(std::move(slot));
  skips_before_next_.move_to(added.skips_before);
  if (!added.last) limits_ = added.job.limits;
  held_ += added.counted = added.job.chunk.size;
  if (!added.job.work || added.job.quick || added.last) {
    if (!added.job.work) added.results.push(std::move(added.job.chunk));
    added.job = {};
    added.done = true;
    finished_ += added.results.size();
    show_fill({finished_, limits_.capacity});
    drop_if_barren(added);
    lock.unlock();
    wake_reader();
    return;
  }
  if (runners_ < limits_.calls) {
    try {
      const auto start = limits_.calls_wait ? &Workers::wait : &Workers::compute;
      (node_.run->workers.*start)([this] { run_jobs(); });
    } catch (...) {
      added.failure = std::current_exception();
      added.done = true;
      wake_reader();
      return;
    }
    ++runners_;
    ++threads_;
  }
  not_started_.push_back(&added);
}

void Window::run_jobs() {
  std::unique_lock lock(mutex_);
  const WorkScope scope({&control_, node_.account(), files_});
  while (!not_started_.empty()) {
    Slot& slot = *not_started_.front();
    not_started_.pop_front();
    lock.unlock();
    try {
      const Job job = std::move(slot.job);
      throw_if_cancelled();
      slot.results.push(job.work(job.chunk));
    } catch (...) {
      slot.failure = std::current_exception();
    }
    lock.lock();
    slot.done = true;
    finished_ += slot.results.size();
    show_fill({finished_, limits_.capacity});
    drop_if_barren(slot);
    if (deliverable() != slots_.end()) wake_reader();
  }
  --runners_;
  gauge_stall();
  retire_thread();
}

void Window::wake_reader() {
  reader_wake_.notify_one();
  if (doorbell_ != nullptr) doorbell_->ring();
}

// Called with the lock held, as the window may be destroyed the moment that it is released.
void Window::retire_thread() {
  if (--threads_ == 0) reader_wake_.notify_all();
}

}  // namespace headrace
